#include "ops/artifacts.h"

#include <inttypes.h>

#include "engine/flavour.h"

struct artifact_reader {
    int64_t id;
    struct json **rows;
    struct request *request;
    struct handle handle;
    struct run_detail run;
    struct response numbered; /* the runs that have the handle's number */
    int64_t download_run;     /* what names the run in a download's address; 0 if that cannot be learnt */
    struct rows listed;
    struct json *found;
};

/* A handle is made from the artifact's name, since its place in the list moves when another is uploaded. */
static int64_t artifact_handle(int64_t run_number, struct str name)
{
    int64_t hash = 0;
    for (size_t i = 0; i < name.len; i++)
        hash = (hash * 257 + (unsigned char)name.data[i]) % (HANDLE_PARTS - 27); /* the largest prime that fits */
    return handle_id((struct handle){HANDLE_PAGE, run_number, hash + 1});
}

static bool downloads_by_run_id(const struct call *call)
{
    return endpoint_names(forge_endpoint(call->forge, ENDPOINT_PAGE_ARTIFACT_ZIP), "run_id");
}

static int64_t real_run_id(const struct artifact_reader *reader)
{
    json_each (run, reader->numbered.json)
        if (json_get_int(run, "run_number") == reader->handle.run)
            return json_get_int(run, "id");
    return json_get_int(reader->run.row, "id");
}

static const char *download_url(struct call *call, int64_t run, struct str name)
{
    struct buf *url = arena_buf(call->arena);
    buf_printf(url, "%s/artifacts/",
               handle_page_url(call->arena, call->forge, call_repository(call), (struct handle){HANDLE_PAGE, run}));
    url_encode(url, name, "");
    return buf_cstr(url);
}

static struct next take_rows(struct call *call)
{
    struct artifact_reader *reader = STATE_OF(call, struct artifact_reader);
    if (reader->listed.outcome.error) {
        struct outcome failure = page_failure(call, ENDPOINT_RUN_ARTIFACTS, reader->handle, &reader->listed.outcome);
        return call_fail_with(call, &failure);
    }
    if (reader->numbered.outcome.retryable)
        return call_fail_with(call, &reader->numbered.outcome);
    reader->download_run = downloads_by_run_id(call) ? real_run_id(reader) : reader->handle.run;
    json_each (row, reader->listed.json) {
        if (reader->download_run)
            row_set(call->arena, row, "archive_download_url",
                    download_url(call, reader->download_run, json_get_str(row, "name")));
        json_set(row, "id", json_new_int(call->arena, artifact_handle(reader->handle.run, json_get_str(row, "name"))));
        json_set(row, "run_id", json_new_int(call->arena, reader->id));
    }
    *reader->rows = reader->listed.json;
    return done();
}

static struct next list_rows(struct call *call)
{
    struct artifact_reader *reader = STATE_OF(call, struct artifact_reader);
    reader->handle = (struct handle){HANDLE_PAGE, reader->run.row ? json_get_int(reader->run.row, "run_number")
                                                                  : reader->handle.run};
    const struct var *vars = VARS({"run_number", var_int(call, reader->handle.run)});
    call_list(call, &(struct listing){{ENDPOINT_PAGE_ARTIFACTS, vars, .optional = true}}, &reader->listed);
    if (!reader->run.row && downloads_by_run_id(call))
        call_fetch(call, &(struct request){ENDPOINT_RUNS, vars, .page = 1, .page_size = 1, .optional = true},
                   &reader->numbered);
    return then(take_rows);
}

static struct next find_run_number(struct call *call)
{
    struct artifact_reader *reader = STATE_OF(call, struct artifact_reader);
    reader->handle = handle_of(call->forge, reader->id);
    if (reader->handle.source == HANDLE_WOODPECKER)
        return call_fail(call, "Woodpecker keeps no artifacts.");
    if (!reader->handle.source)
        call_read_run(call, reader->id, RUN_ALONE, &reader->run);
    return then(list_rows);
}

void call_read_page_artifacts(struct call *call, int64_t run_id, struct json **rows)
{
    call_spawn(call, find_run_number, ARENA_MAKE(call->arena, struct artifact_reader, run_id, rows), NULL);
}

static struct next choose_artifact(struct call *call)
{
    struct artifact_reader *reader = STATE_OF(call, struct artifact_reader);
    const char *name = NULL, *page = handle_page_url(call->arena, call->forge, call_repository(call), reader->handle);
    json_each (row, reader->found) {
        if (json_get_int(row, "id") != reader->id)
            continue;
        if (name)
            return call_fail(call, "Two artifacts of the run have the id %" PRId64 ". Open %s", reader->id, page);
        name = json_get_cstr(row, "name");
    }
    if (!name)
        return call_fail(call, "There is no artifact %" PRId64 ". See list_action_artifacts.", reader->id);
    if (reader->numbered.outcome.error)
        return call_fail_with(call, &reader->numbered.outcome);
    if (!reader->download_run)
        return call_fail(call,
                         "This server serves an artifact by its run's id, and does not list this run, as happens after "
                         "a repository's transfer. Open %s",
                         page);
    const char *run = var_int(call, reader->download_run);
    *reader->request =
        request_copy(call->arena, &(struct request){ENDPOINT_PAGE_ARTIFACT_ZIP,
                                                    VARS({"run_number", run}, {"run_id", run}, {"name", name})});
    return done();
}

static struct next choose_source(struct call *call)
{
    struct artifact_reader *reader = STATE_OF(call, struct artifact_reader);
    reader->handle = handle_of(call->forge, reader->id);
    if (reader->handle.source != HANDLE_PAGE || !forge_endpoint(call->forge, ENDPOINT_PAGE_ARTIFACTS)) {
        *reader->request = request_copy(
            call->arena, &(struct request){ENDPOINT_ARTIFACT_ZIP, VARS({"id", var_int(call, reader->id)})});
        return done();
    }
    reader->rows = &reader->found;
    call_spawn(call, list_rows, reader, NULL);
    return then(choose_artifact);
}

void call_locate_artifact(struct call *call, int64_t id, struct request *request)
{
    call_learn_flavour(
        call_spawn(call, choose_source, ARENA_MAKE(call->arena, struct artifact_reader, id, .request = request), NULL));
}
