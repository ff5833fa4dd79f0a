#include "ops/runs.h"

/* Forges ignore some filters, so all are applied here too, over this many pages. */
enum { MAX_FILTERED_PAGES = 20, MAX_STARTED_JOB_PAGES = 4 };

const struct param param_run_id = {"run_id", PARAM_INTEGER, "A run's id, not its number", .local = true};
const struct param param_job_id = {"job_id", PARAM_INTEGER};

struct run_reader {
    struct run_query query;
    struct runs *runs;
};

static bool has(const struct json *row, const char *key, const char *wanted)
{
    return !wanted || str_is(json_get_str(row, key), wanted);
}

static bool matches(struct call *call, void *context, const struct json *run)
{
    (void)call;
    const struct run_query *query = context;
    return (has(run, "status", query->status) || has(run, "conclusion", query->status)) &&
           has(run, "event", query->event) && has(run, "head_branch", query->branch) &&
           has(run, "head_sha", query->head_sha);
}

static void read_from(struct call *call, enum endpoint_id endpoint, int64_t max_pages, bool optional)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    struct run_query *query = &reader->query;

    bool filters = query->status || query->event || query->branch || query->head_sha;
    field_set fields = endpoint == ENDPOINT_RUNS ? query->fields : 0;
    field_set filtered = fields_named(ENDPOINT_RUNS, WORDS("status", "conclusion", "event", "head_branch", "head_sha"));
    call_list(
        call,
        &(struct listing){
            {endpoint,
             VARS({"status", query->status}, {"event", query->event}, {"branch", query->branch},
                  {"head_sha", query->head_sha},
                  {"branch_ref", query->branch ? arena_printf(call->arena, "refs/heads/%s", query->branch) : NULL}),
             .fields = fields, .optional = optional},
            query->skip,
            query->take,
            {filters ? matches : NULL, query, filters ? filtered : 0},
            max_pages,
            .may_stop = true},
        &reader->runs->rows);
}

static struct next fall_back(struct call *call)
{
    struct runs *runs = STATE_OF(call, struct run_reader)->runs;

    struct outcome outcome = runs->rows.outcome;
    if (!outcome.error)
        return done();
    bool refused = outcome.status == HTTP_STATUS_FORBIDDEN && !outcome.retryable;
    bool needs_token = outcome.status == HTTP_STATUS_UNAUTHORIZED;
    if (!forge_endpoint(call->forge, ENDPOINT_STARTED_JOBS) ||
        !(refused || needs_token || outcome.cause == CAUSE_UNSUPPORTED))
        return call_fail_with(call, &outcome);
    runs->only_started_jobs =
        outcome.status ? "This server lists runs, and so gives run and job ids, only to the repository's owner."
                       : outcome.error;
    const struct run_query *query = &STATE_OF(call, struct run_reader)->query;
    read_from(call, ENDPOINT_STARTED_JOBS, query->optional ? MAX_STARTED_JOB_PAGES : MAX_FILTERED_PAGES, false);
    return done();
}

static struct next list_runs(struct call *call)
{
    read_from(call, ENDPOINT_RUNS, MAX_FILTERED_PAGES, true);
    return then(fall_back);
}

void call_read_runs(struct call *call, const struct run_query *query, struct runs *runs)
{
    struct run_reader *reader = ARENA_MAKE(call->arena, struct run_reader, *query, runs);
    *runs = (struct runs){0};
    call_spawn(call, list_runs, reader, query->optional ? &runs->rows.outcome : NULL);
}

void call_read_run(struct call *call, int64_t run_id, struct response *run)
{
    call_fetch(call, &(struct request){ENDPOINT_RUN, VARS({"run_id", var_int(call, run_id)})}, run);
}

void call_read_jobs(struct call *call, int64_t run_id, struct rows *jobs)
{
    call_list(call, &(struct listing){{ENDPOINT_RUN_JOBS, VARS({"run_id", var_int(call, run_id)})}}, jobs);
}
