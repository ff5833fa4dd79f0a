#include "ops/ci_failures.h"

enum { MAX_RUNS_OPENED = 20 };

struct opened_run {
    int64_t id;
    struct rows jobs;
};

struct finder {
    struct failures *failures;
    enum bucket bucket;
    struct opened_run runs[MAX_RUNS_OPENED];
    size_t run_count;
};

static struct request log_of(struct call *call, int64_t job_id)
{
    return request_copy(call->arena, &(struct request){ENDPOINT_JOB_LOG, VARS({"job_id", var_int(call, job_id)})});
}

/* The run whose jobs a check stands for, or 0. */
static int64_t run_behind(struct call *call, const struct json *check)
{
    if (json_get(check, "job_id"))
        return 0;
    if (!json_get(check, "page_run"))
        return json_get_int(check, "run_id");
    json_each (run, STATE_OF(call, struct finder)->failures->ci.runs.rows.json)
        if (check_links_to(check, run))
            return json_get_int(run, "id");
    return 0;
}

static struct opened_run *opened(struct finder *finder, int64_t run_id)
{
    for (size_t i = 0; i < finder->run_count; i++)
        if (finder->runs[i].id == run_id)
            return &finder->runs[i];
    return NULL;
}

static void locate_page_log(struct call *call, struct failure *failure)
{

    const struct runs *runs = &STATE_OF(call, struct finder)->failures->ci.runs;
    const char *cause = forge_endpoint_denial(call->arena, call->forge, ENDPOINT_JOB_LOG);
    if (!cause)
        cause = runs->only_started_jobs ? runs->only_started_jobs : "The job behind this check was not found.";
    failure->why_no_log = cause;
    if (!json_get(failure->check, "page_run") || !forge_endpoint(call->forge, ENDPOINT_PAGE_LOG))
        return;
    failure->why_no_log = arena_printf(
        call->arena, "%s Without a job's id its log can be read only in a public repository: open the link.", cause);
    failure->log =
        request_copy(call->arena, &(struct request){ENDPOINT_PAGE_LOG,
                                                    VARS({"page_run", json_get_cstr(failure->check, "page_run")},
                                                         {"page_job", json_get_cstr(failure->check, "page_job")})});
}

static void add_failure(struct call *call, const struct json *check)
{
    struct failures *failures = STATE_OF(call, struct finder)->failures;
    struct failure *failure = &failures->items[failures->count++];

    failure->check = check;
    if (json_get(check, "job_id") && forge_endpoint(call->forge, ENDPOINT_JOB_LOG)) {
        failure->log = log_of(call, json_get_int(check, "job_id"));
        failure->why_no_log = "The job has no log: it never started, or the log has expired.";
    } else if (json_get(check, "page_run") || json_get(check, "run_number") || json_get(check, "job_id")) {
        locate_page_log(call, failure);
    }
}

/* Says whether the run has any such jobs; they are added only once. */
static bool add_jobs(struct call *call, struct opened_run *run, const struct json *check)
{
    struct finder *finder = STATE_OF(call, struct finder);
    bool any = false;
    json_each (job, run->jobs.json) {
        if (state_bucket(job) != finder->bucket)
            continue;
        any = true;
        if (json_get(job, "job_id"))
            continue;
        json_set(job, "job_id", json_new_int(call->arena, json_get_int(job, "id")));
        if (!json_get(job, "html_url") && json_get(check, "html_url")) {
            /* The check may be another job's, so only the run's part of its link is sure. */
            struct str link = json_get_str(check, "html_url");
            const char *job_part = strstr(link.data, "/jobs/");
            json_set(job, "html_url",
                     json_new_str(call->arena, job_part ? str_head(link, (size_t)(job_part - link.data)) : link));
        }
        add_failure(call, job);
    }
    return any;
}

static struct next collect(struct call *call)
{
    struct finder *finder = STATE_OF(call, struct finder);
    const struct verdict *verdict = &finder->failures->ci.verdict;
    size_t room = verdict->count + 1;
    for (size_t i = 0; i < finder->run_count; i++)
        room += json_count(finder->runs[i].jobs.json);
    finder->failures->items = ARENA_ARRAY(call->arena, struct failure, room);
    for (size_t i = 0; i < verdict->count; i++) {
        const struct json *check = verdict->checks[i];
        if (state_bucket(check) != finder->bucket)
            continue;
        struct opened_run *run = opened(finder, run_behind(call, check));
        if (!run || !add_jobs(call, run, check))
            add_failure(call, check);
    }
    return done();
}

static struct next open_runs(struct call *call)
{
    struct finder *finder = STATE_OF(call, struct finder);
    const struct verdict *verdict = &finder->failures->ci.verdict;
    finder->bucket = verdict->in[BUCKET_FAIL] ? BUCKET_FAIL : BUCKET_CANCEL;
    if (!forge_endpoint(call->forge, ENDPOINT_RUN_JOBS))
        return then(collect);
    for (size_t i = 0; i < verdict->count && finder->run_count < MAX_RUNS_OPENED; i++) {
        int64_t run_id = state_bucket(verdict->checks[i]) == finder->bucket ? run_behind(call, verdict->checks[i]) : 0;
        if (run_id && !opened(finder, run_id)) {
            struct opened_run *run = &finder->runs[finder->run_count++];
            run->id = run_id;
            call_read_jobs(call, run_id, &run->jobs);
        }
    }
    return then(collect);
}

static struct next read_status(struct call *call)
{
    struct failures *failures = STATE_OF(call, struct finder)->failures;
    call_read_ci_status(call, &failures->target, call->forge->dialect->unchecked_events != NULL, &failures->ci);
    return then(open_runs);
}

static struct next choose_target(struct call *call)
{
    call_choose_ci_target(call, DEFAULT_PULL_OR_REF, &STATE_OF(call, struct finder)->failures->target);
    return then(read_status);
}

void call_find_failures(struct call *call, struct failures *failures)
{

    *failures = (struct failures){0};
    call_spawn(call, choose_target, ARENA_MAKE(call->arena, struct finder, .failures = failures), NULL);
}
