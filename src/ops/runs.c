#include "ops/runs.h"

/* Forges ignore some filters, so all are applied here too, over this many pages. */
enum { MAX_FILTERED_PAGES = 20, MAX_STARTED_JOB_PAGES = 4 };

const struct param param_run_id = {"run_id", PARAM_INTEGER, "A run's id, not its number"};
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

static void read_from(struct call *call, const struct source *source, int64_t max_pages, bool optional)
{
    struct run_reader *reader = call->state;
    struct run_query *query = &reader->query;
    const char *(*translate)(const char *) = call_adapter(call)->status_filter;
    bool filters = query->status || query->event || query->branch || query->head_sha;
    call_read_rows(
        call,
        &(struct reading){
            source,
            VARS({"status", query->status && translate ? translate(query->status) : query->status},
                 {"event", query->event}, {"branch", query->branch}, {"head_sha", query->head_sha},
                 {"branch_ref", query->branch ? arena_printf(call->arena, "refs/heads/%s", query->branch) : NULL}),
            "list runs", optional, query->skip, query->take, max_pages, filters ? matches : NULL, query},
        &reader->runs->found);
}

static struct next fall_back(struct call *call)
{
    struct runs *runs = ((struct run_reader *)call->state)->runs;
    const struct adapter *adapter = call_adapter(call);
    struct outcome outcome = runs->found.outcome;
    if (!outcome.error)
        return done();
    bool refused = outcome.status == HTTP_STATUS_FORBIDDEN && !outcome.retryable;
    bool needs_token = outcome.status == HTTP_STATUS_UNAUTHORIZED;
    if (!adapter->started_jobs.path || !(refused || needs_token || !source_available(call->forge, &adapter->runs)))
        return call_fail_with(call, &outcome);
    runs->only_started_jobs =
        outcome.status ? "This server lists runs, and so gives run and job ids, only to the repository's owner."
                       : outcome.error;
    const struct run_query *query = &((struct run_reader *)call->state)->query;
    read_from(call, &adapter->started_jobs, query->optional ? MAX_STARTED_JOB_PAGES : MAX_FILTERED_PAGES, false);
    return done();
}

static struct next list_runs(struct call *call)
{
    read_from(call, &call_adapter(call)->runs, MAX_FILTERED_PAGES, true);
    return then(fall_back);
}

void call_read_runs(struct call *call, const struct run_query *query, struct runs *runs)
{
    struct run_reader *reader = ARENA_NEW(call->arena, struct run_reader);
    *reader = (struct run_reader){*query, runs};
    *runs = (struct runs){0};
    call_spawn(call, list_runs, reader, query->optional ? &runs->found.outcome : NULL);
}

void call_read_run(struct call *call, int64_t run_id, struct found *run)
{
    call_read_row(
        call, &(struct reading){&call_adapter(call)->run, VARS({"run_id", var_int(call, run_id)}), "read a run"}, run);
}

void call_read_jobs(struct call *call, int64_t run_id, struct found *jobs)
{
    call_read_rows(
        call,
        &(struct reading){&call_adapter(call)->jobs, VARS({"run_id", var_int(call, run_id)}), "list a run's jobs"},
        jobs);
}
