#include "ops/ci_failures.h"

enum { MAX_RUNS_OPENED = 20, MAX_CHECKS_ANNOTATED = 10, MAX_ANNOTATIONS = 10 };

struct opened_run {
    int64_t id;
    struct run_detail detail;
    bool has_added_jobs;
};

struct finder {
    const struct ci_status *ci;
    struct failures *failures;
    enum bucket bucket;
    struct opened_run runs[MAX_RUNS_OPENED];
    size_t run_count;
};

/* The run whose jobs a check stands for, or 0. */
static int64_t run_behind(const struct finder *finder, const struct check *check)
{
    return check->state.bucket == finder->bucket && !check->job_id ? check->run_id : 0;
}

static struct opened_run *opened(struct finder *finder, int64_t run_id)
{
    for (size_t i = 0; i < finder->run_count; i++)
        if (finder->runs[i].id == run_id)
            return &finder->runs[i];
    return NULL;
}

static struct failure *add_failure(struct finder *finder, struct check check, const char *check_name)
{
    struct failure *failure = &finder->failures->items[finder->failures->count++];
    *failure = (struct failure){check, check_name};
    return failure;
}

/* Woodpecker posts one status for each workflow, and the forges one for each job. */
static const struct check *check_of_job(const struct finder *finder, int64_t run_id, const struct check *job)
{
    const struct verdict *verdict = &finder->ci->verdict;
    for (size_t i = 0; i < verdict->count; i++) {
        const struct check *check = verdict->checks[i];
        if (check->run_id == run_id &&
            (job->link_workflow ? check->link_workflow == job->link_workflow : status_names_job(check, job->name)))
            return check;
    }
    return NULL;
}

static void add_jobs(struct call *call, struct opened_run *run, const struct check *check)
{
    struct finder *finder = STATE_OF(call, struct finder);
    json_each (row, run->detail.jobs) {
        struct check job = check_from_job(row);
        if (job.state.bucket != finder->bucket || job.may_fail)
            continue;
        const struct check *own = check_of_job(finder, run->id, &job);
        if (!*job.url)
            job.url = own ? own->url : json_get_str(run->detail.row, "html_url").data;
        job.run_id = run->id;
        add_failure(finder, job, (own ? own : check)->name)->run = &run->detail;
        run->has_added_jobs = true;
    }
}

static const char *why_run_is_useless(const struct finder *finder, const struct check *check,
                                      const struct run_detail *run)
{
    if (run->outcome.error)
        return run->outcome.error;
    if (check->link_repository && !run_detail_is_behind(run, check, finder->ci->sha))
        return "Its link leads to a pipeline of another repository or commit, so that was not read.";
    return run->why_no_jobs;
}

static void add_check(struct call *call, const struct check *check)
{
    struct finder *finder = STATE_OF(call, struct finder);
    struct opened_run *run = run_behind(finder, check) ? opened(finder, check->run_id) : NULL;
    const char *why_not = run ? why_run_is_useless(finder, check, &run->detail) : NULL;
    if (run && !why_not && !run->has_added_jobs)
        add_jobs(call, run, check);
    if (run && !why_not && run->has_added_jobs)
        return;
    struct failure *failure = add_failure(finder, *check, check->name);
    failure->why_no_log = why_not;
    if (run && !why_not && json_get_str(run->detail.row, "description").len > 0)
        failure->check.description = json_get_cstr(run->detail.row, "description");
    else if (!run && run_behind(finder, check))
        failure->why_no_log = "Too many runs have failed to open them all. Ask again with this run_id.";
    else if (!check->run_id && str_starts(str_of(check->name), "ci/woodpecker/"))
        failure->why_no_log =
            "Woodpecker's logs are read only from the server that the connection's \"ci\" setting names.";
}

static struct next collect(struct call *call)
{
    struct finder *finder = STATE_OF(call, struct finder);
    const struct verdict *verdict = &finder->ci->verdict;
    size_t room = verdict->in[finder->bucket] + 1, annotated = 0;
    for (size_t i = 0; i < finder->run_count; i++)
        room += json_count(finder->runs[i].detail.jobs);
    finder->failures->items = ARENA_ARRAY(call->arena, struct failure, room);
    for (size_t i = 0; i < verdict->count; i++)
        if (verdict->checks[i]->state.bucket == finder->bucket)
            add_check(call, verdict->checks[i]);
    for (size_t i = 0; i < finder->failures->count; i++) {
        struct failure *failure = &finder->failures->items[i];
        if (failure->check.has_annotations && !failure->check.job_id && annotated++ < MAX_CHECKS_ANNOTATED)
            call_list(call,
                      &(struct listing){{ENDPOINT_ANNOTATIONS, VARS({"check_id", var_int(call, failure->check.id)}),
                                         .optional = true},
                                        .take = MAX_ANNOTATIONS},
                      &failure->annotations);
    }
    return done();
}

static struct next open_runs(struct call *call)
{
    struct finder *finder = STATE_OF(call, struct finder);
    const struct verdict *verdict = &finder->ci->verdict;
    finder->bucket = verdict->in[BUCKET_FAIL] ? BUCKET_FAIL : BUCKET_CANCEL;
    for (size_t i = 0; i < verdict->count && finder->run_count < MAX_RUNS_OPENED; i++) {
        int64_t run_id = run_behind(finder, verdict->checks[i]);
        if (run_id && !opened(finder, run_id)) {
            struct opened_run *run = &finder->runs[finder->run_count++];
            run->id = run_id;
            call_read_run(call, run_id, RUN_WITH_JOBS | RUN_FOR_LOGS | RUN_OPTIONAL, &run->detail);
        }
    }
    return then(collect);
}

void call_find_failures(struct call *call, const struct ci_status *ci, struct failures *failures)
{
    *failures = (struct failures){0};
    call_spawn(call, open_runs, ARENA_MAKE(call->arena, struct finder, ci, failures), NULL);
}

/* "ci / test (push)" and "ci/woodpecker/push/test" name their event. */
static const char *without_event(struct arena *arena, const char *name)
{
    for (const char *const *event = WORDS(" (push)", " (pull_request)", " (pull_request_target)", "/push", "/pr");
         *event; event++) {
        size_t len = strlen(*event);
        for (const char *at = name; (at = strstr(at, *event)); at++)
            if (at[len] == '\0' || at[len] == '/')
                return arena_printf(arena, "%.*s%s", (int)(at - name), name, at + len);
    }
    return name;
}

const char *failure_state_in(struct arena *arena, const struct failure *failure, const struct verdict *other)
{
    struct arena scratch = {0};
    const char *name = without_event(arena, failure->check_name);
    const struct check *found = NULL;
    for (size_t i = 0; i < other->count; i++) {
        const struct check *check = other->checks[i];
        if ((!found || check->state.bucket == BUCKET_FAIL) && strcmp(without_event(&scratch, check->name), name) == 0)
            found = check;
    }
    arena_free(&scratch);
    return !found ? NULL : found->state.bucket == BUCKET_PENDING ? "pending" : found->state.word;
}
