/*  a real id ------------> the run, and its jobs --the API has no jobs, or no logs for them--+
 *                                                                                            v
 *  a handle of the pages ------------------------------------------------> (CSRF cookie) --> the run's page
 *  a handle of Woodpecker --> its id for the repository --> the pipeline */
#include "ops/run_detail.h"

#include <inttypes.h>

#include "engine/flavour.h"
#include "engine/guards/publication.h"

enum { MAX_UNSTARTED_ATTEMPTS = 9 };

struct run_reader {
    int64_t id;
    unsigned reading;
    struct run_detail *detail;
    struct handle handle;
    struct response run, page, ci_repository;
    struct rows jobs;
    struct buf *csrf_header;
    int64_t unstarted_attempts;
};

struct json *run_detail_job(const struct run_detail *detail, int64_t job_id)
{
    json_each (job, detail->jobs)
        if (json_get_int(job, "id") == job_id)
            return job;
    return NULL;
}

bool run_detail_is_behind(const struct run_detail *pipeline, const struct check *status, const char *sha)
{
    int64_t repository;
    return str_to_int(str_of(pipeline->ci_repository), &repository) && repository == status->link_repository &&
           str_is(json_get_str(pipeline->row, "head_sha"), sha);
}

struct outcome page_failure(struct call *call, enum endpoint_id wanted, struct handle handle,
                            const struct outcome *outcome)
{
    /* What a visitor may not see is either not found, or leads to the page for signing in. */
    bool is_sign_in_page = outcome->status == HTTP_STATUS_OK;
    if (outcome->retryable && !is_sign_in_page)
        return *outcome;
    const char *denial = forge_endpoint_denial(call->arena, call->forge, wanted);
    if (!denial)
        denial = forge_endpoint(call->forge, ENDPOINT_JOB_LOG)
                     ? "This server gives a job's id only to the repository's owner."
                     : "This id stands for a web page.";
    return (struct outcome){
        arena_printf(call->arena,
                     "%s The web pages ignore tokens, so they serve a run only in a public repository, and did not "
                     "serve this one. Open %s%s%s",
                     denial, handle_page_url(call->arena, call->forge, call_repository(call), handle),
                     is_sign_in_page ? " . " : "", is_sign_in_page ? outcome->error : ""),
        HTTP_STATUS_NOT_FOUND};
}

static struct next take_pipeline(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    struct run_detail *detail = reader->detail;
    detail->row = reader->run.json;
    detail->jobs = json_get(detail->row, "jobs");
    const char *url = handle_pipeline_url(call->arena, call->forge, detail->ci_repository, reader->handle);
    row_set(call->arena, detail->row, "html_url", url);
    json_each (job, detail->jobs)
        row_set(call->arena, job, "html_url", arena_printf(call->arena, "%s/%s", url, json_get_str(job, "pid").data));
    return done();
}

static struct next read_pipeline(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    const struct outcome *outcome = &reader->ci_repository.outcome;
    if (outcome->status == HTTP_STATUS_UNAUTHORIZED || outcome->status == HTTP_STATUS_NOT_FOUND)
        return call_fail(
            call,
            "Woodpecker at %s does not show %s. For a private repository, the connection's \"ci\" setting needs a "
            "valid Woodpecker token, which is not used for callers who bring their own forge token.",
            url_text(call->arena, &call->forge->connection->base), call_repository(call));
    if (outcome->error)
        return call_fail_with(call, outcome);
    reader->detail->ci_repository = var_int(call, json_get_int(reader->ci_repository.json, "id"));
    call_fetch(call,
               &(struct request){ENDPOINT_RUN,
                                 VARS({"ci_repository", reader->detail->ci_repository},
                                      {"run_number", var_int(call, reader->handle.run)}),
                                 .subject = arena_printf(call->arena, "pipeline %" PRId64, reader->handle.run)},
               &reader->run);
    return then(take_pipeline);
}

/* The route that the page stands in for. */
static enum endpoint_id wanted_route(const struct run_reader *reader)
{
    return reader->reading & RUN_FOR_LOGS    ? ENDPOINT_JOB_LOG
           : reader->handle.part             ? ENDPOINT_JOB
           : reader->reading & RUN_WITH_JOBS ? ENDPOINT_RUN_JOBS
                                             : ENDPOINT_RUN;
}

static struct next take_page(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    struct run_detail *detail = reader->detail;
    struct json *page = reader->page.json;
    if (!page) {
        struct outcome failure = page_failure(call, wanted_route(reader), reader->handle, &reader->page.outcome);
        detail->why_no_jobs = failure.error;
        return detail->row && !failure.retryable ? done() : call_fail_with(call, &failure);
    }
    const char *repository = call_repository(call);
    if (!detail->row) {
        detail->row = page;
        row_set(
            call->arena, page, "html_url",
            handle_page_url(call->arena, call->forge, repository, (struct handle){HANDLE_PAGE, reader->handle.run}));
    }
    detail->jobs = json_get(page, "jobs");
    json_each (job, detail->jobs) {
        json_set(job, "run_id", json_new_int(call->arena, json_get_int(detail->row, "id")));
        row_set(call->arena, job, "html_url",
                handle_page_url(call->arena, call->forge, repository, handle_of(call->forge, json_get_int(job, "id"))));
    }
    detail->attempt = 1;
    json_each (number, json_get(page, "attempts"))
        detail->attempt = MAX(detail->attempt, json_int(number));
    return done();
}

static struct next post_for_page(struct call *call);

/* From 15, Forgejo also counts an attempt in which the job was skipped, or cancelled in the queue. Once the job has run
 * in a later one, the page of such an attempt is a 500. Any attempt that did start lists them all. */
static struct next check_attempt(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    if (reader->page.outcome.status != HTTP_STATUS_INTERNAL_SERVER_ERROR ||
        !endpoint_names(forge_endpoint(call->forge, ENDPOINT_RUN_PAGE), "attempt") ||
        reader->unstarted_attempts++ == MAX_UNSTARTED_ATTEMPTS)
        return then(take_page);
    reader->page = (struct response){0};
    return then(post_for_page);
}

static struct next post_for_page(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    if (reader->page.outcome.error)
        return then(take_page);
    call_fetch(call,
               &(struct request){ENDPOINT_RUN_PAGE,
                                 VARS({"run_number", var_int(call, reader->handle.run)},
                                      {"job_index", var_int(call, MAX(reader->handle.part - 1, 0))},
                                      {"attempt", var_int(call, reader->unstarted_attempts + 1)}),
                                 .body = STR("{}"), .headers = buf_cstr(reader->csrf_header), .optional = true},
               &reader->page);
    return then(check_attempt);
}

static bool keep_csrf_cookie(void *header, const struct http_response *response)
{
    struct str value;
    for (struct str lines = buf_str(&response->headers.lines); http_header_next(&lines, "set-cookie", &value);) {
        struct str cookie = str_cut(&value, ';');
        if (str_take_prefix(&cookie, "_csrf=") && str_is_word(cookie, "-_=") && buf_str(header).len == 0)
            buf_printf(header, "X-Csrf-Token: %.*s\r\n", STR_ARG(cookie));
    }
    return true;
}

static bool ignore_body(void *context, struct str bytes)
{
    (void)context;
    (void)bytes;
    return true;
}

static struct next read_page(struct call *call)
{
    static const struct sink sink = {keep_csrf_cookie, ignore_body};
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    reader->csrf_header = arena_buf(call->arena);
    if (forge_endpoint(call->forge, ENDPOINT_PAGE_TOKEN))
        call_fetch(call,
                   &(struct request){ENDPOINT_PAGE_TOKEN, VARS({"run_number", var_int(call, reader->handle.run)}),
                                     .sink = &sink, .context = reader->csrf_header, .optional = true},
                   &reader->page);
    return then(post_for_page);
}

static struct next take_run(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    struct run_detail *detail = reader->detail;
    detail->row = reader->run.json;
    detail->jobs = reader->jobs.json;
    if (!(reader->reading & RUN_WITH_JOBS) || forge_serves_jobs(call->forge))
        return done();
    reader->handle = (struct handle){HANDLE_PAGE, json_get_int(detail->row, "run_number")};
    if (!detail->jobs)
        return then(read_page);
    /* The API lists jobs in the order of the page, which is then the only way to their logs. */
    json_each (job, detail->jobs) {
        reader->handle.part++;
        json_set(job, "id", json_new_int(call->arena, handle_id(reader->handle)));
    }
    return done();
}

static struct next choose_source(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    reader->handle = handle_of(call->forge, reader->id);
    if (reader->handle.source == HANDLE_PAGE)
        return then(read_page);
    if (reader->handle.source == HANDLE_WOODPECKER) {
        publication_note_read(call, call_repository(call));
        call->forge = call->forge->ci;
        call_fetch(call, &(struct request){ENDPOINT_CI_REPOSITORY, .optional = true}, &reader->ci_repository);
        return then(read_pipeline);
    }
    const struct var *vars = VARS({"run_id", var_int(call, reader->id)});
    call_fetch(call, &(struct request){ENDPOINT_RUN, vars}, &reader->run);
    if (reader->reading & RUN_WITH_JOBS && forge_endpoint(call->forge, ENDPOINT_RUN_JOBS))
        call_list(call, &(struct listing){{ENDPOINT_RUN_JOBS, vars}}, &reader->jobs);
    return then(take_run);
}

void call_read_run(struct call *call, int64_t id, unsigned reading, struct run_detail *detail)
{
    *detail = (struct run_detail){0};
    call_learn_flavour(call_spawn(call, choose_source, ARENA_MAKE(call->arena, struct run_reader, id, reading, detail),
                                  reading & RUN_OPTIONAL ? &detail->outcome : NULL));
}
