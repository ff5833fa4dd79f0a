#include "ops/ci_failures.h"

enum { MAX_RUNS_OPENED = 20 };

static const char read_log[] = "read a job's log";

struct opened_run {
    int64_t id;
    struct found jobs;
};

struct finder {
    struct failures *failures;
    enum bucket bucket;
    struct opened_run runs[MAX_RUNS_OPENED];
    size_t run_count;
};

static struct request log_of(struct call *call, int64_t job_id)
{
    return source_request(call, &call_adapter(call)->log, VARS({"job_id", var_int(call, job_id)}));
}

bool job_log_request(struct call *call, int64_t job_id, struct request *request)
{
    *request = log_of(call, job_id);
    return require_source(call, &call_adapter(call)->log, read_log);
}

/* The run whose jobs a check stands for, or 0. */
static int64_t run_behind(struct call *call, const struct json *check)
{
    if (json_get(check, "job_id"))
        return 0;
    if (!json_get(check, "page_run"))
        return json_get_int(check, "run_id");
    json_each (run, ((struct finder *)call->state)->failures->ci.runs.found.json)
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
    const struct adapter *adapter = call_adapter(call);
    const struct runs *runs = &((struct finder *)call->state)->failures->ci.runs;
    const char *cause = source_denial(call->arena, call->forge, &adapter->log, read_log);
    if (!cause)
        cause = runs->only_started_jobs ? runs->only_started_jobs : "The job behind this check was not found.";
    failure->why_no_log = cause;
    if (!json_get(failure->check, "page_run") ||
        (adapter->page_log_until.major && forge_at_least(call->forge, adapter->page_log_until)))
        return;
    failure->why_no_log = arena_printf(
        call->arena, "%s Without a job's id its log can be read only in a public repository: open the link.", cause);
    failure->log = source_request(call, &adapter->page_log,
                                  VARS({"page_run", json_get_cstr(failure->check, "page_run")},
                                       {"page_job", json_get_cstr(failure->check, "page_job")}));
}

static void add_failure(struct call *call, const struct json *check)
{
    struct failures *failures = ((struct finder *)call->state)->failures;
    struct failure *failure = &failures->items[failures->count++];
    const struct source *log = &call_adapter(call)->log;
    failure->check = check;
    if (json_get(check, "job_id") && source_available(call->forge, log)) {
        failure->log = log_of(call, json_get_int(check, "job_id"));
        failure->why_no_log = "The job has no log: it never started, or the log has expired.";
    } else if (json_get(check, "page_run") || json_get(check, "run_number") || json_get(check, "job_id")) {
        locate_page_log(call, failure);
    }
}

/* Says whether the run has any such jobs; they are added only once. */
static bool add_jobs(struct call *call, struct opened_run *run, const struct json *check)
{
    struct finder *finder = call->state;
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
    struct finder *finder = call->state;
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
    struct finder *finder = call->state;
    const struct verdict *verdict = &finder->failures->ci.verdict;
    finder->bucket = verdict->in[BUCKET_FAIL] ? BUCKET_FAIL : BUCKET_CANCEL;
    if (!source_available(call->forge, &call_adapter(call)->jobs))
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
    struct failures *failures = ((struct finder *)call->state)->failures;
    call_read_ci_status(call, &failures->target, call_adapter(call)->unchecked_events != NULL, &failures->ci);
    return then(open_runs);
}

static struct next choose_target(struct call *call)
{
    call_choose_ci_target(call, DEFAULT_PULL_OR_REF, &((struct finder *)call->state)->failures->target);
    return then(read_status);
}

void call_find_failures(struct call *call, struct failures *failures)
{
    struct finder *finder = ARENA_NEW(call->arena, struct finder);
    finder->failures = failures;
    *failures = (struct failures){0};
    call_spawn(call, choose_target, finder, NULL);
}
