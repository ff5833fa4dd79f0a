#include "ops/artifacts.h"

#include <inttypes.h>

#include "engine/flavour.h"

struct artifact_reader {
    int64_t id;
    struct json **rows;
    struct request *request;
    struct handle handle;
    struct run_detail run;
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

static struct next take_rows(struct call *call)
{
    struct artifact_reader *reader = STATE_OF(call, struct artifact_reader);
    if (reader->listed.outcome.error) {
        struct outcome failure = page_failure(call, reader->handle, &reader->listed.outcome);
        return call_fail_with(call, &failure);
    }
    json_each (row, reader->listed.json) {
        struct buf *url = arena_buf(call->arena);
        buf_printf(url, "%s/artifacts/",
                   handle_page_url(call->arena, call->forge, call_repository(call), reader->handle));
        url_encode(url, json_get_str(row, "name"), "");
        row_set(call->arena, row, "archive_download_url", buf_cstr(url));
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
    call_list(call,
              &(struct listing){
                  {ENDPOINT_PAGE_ARTIFACTS, VARS({"run_number", var_int(call, reader->handle.run)}), .optional = true}},
              &reader->listed);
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
    const char *name = NULL;
    json_each (row, reader->found) {
        if (json_get_int(row, "id") != reader->id)
            continue;
        if (name)
            return call_fail(call, "Two artifacts of the run have the id %" PRId64 ". Open %s", reader->id,
                             json_get_str(row, "archive_download_url").data);
        name = json_get_cstr(row, "name");
    }
    if (!name)
        return call_fail(call, "There is no artifact %" PRId64 ". See list_action_artifacts.", reader->id);
    *reader->request = request_copy(
        call->arena, &(struct request){ENDPOINT_PAGE_ARTIFACT_ZIP,
                                       VARS({"run_number", var_int(call, reader->handle.run)}, {"name", name})});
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
    call_read_page_artifacts(call, reader->id, &reader->found);
    return then(choose_artifact);
}

void call_locate_artifact(struct call *call, int64_t id, struct request *request)
{
    call_learn_flavour(
        call_spawn(call, choose_source, ARENA_MAKE(call->arena, struct artifact_reader, id, .request = request), NULL));
}
