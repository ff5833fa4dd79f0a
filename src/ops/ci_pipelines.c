/* Checks that are the jobs of runs: those of one run on any forge, and on GitLab those of a commit.
 *
 *  one run:  its jobs and triggers --> (the triggers of each run that it started, and so on down) --> (its statuses)
 *  a commit: its pull request's run, if that is of the commit or of a merge of it; else, or without a pull request,
 *            the newest of each kind, and those of merges of it */
#include "forge/quirks.h"
#include "ops/ci_evidence.h"
#include "ops/ci_target.h"
#include "ops/run_detail.h"

enum { MAX_RUNS_OPENED = 50, MAX_PULLS_OPENED = 5 };

/* What all the readers for one verdict share. */
struct gathering {
    struct evidence *evidence;
    size_t runs_opened;
};

struct trigger_reader {
    struct gathering *gathering;
    int64_t run_id;
    const char *above;         /* the name of the trigger that started this run; NULL at the top */
    struct check_list *checks; /* of the run at the top */
    struct rows triggers;
};

static bool may_open_run(struct call *call, struct gathering *gathering)
{
    if (++gathering->runs_opened > MAX_RUNS_OPENED)
        evidence_add(call->arena, &gathering->evidence->unread, "There are too many pipelines to read them all.");
    return gathering->runs_opened <= MAX_RUNS_OPENED;
}

static struct next read_triggers(struct call *call);

/* A trigger has the state of the run that it started, but that run's own triggers may have failed without it. */
static struct next take_triggers(struct call *call)
{
    struct trigger_reader *reader = STATE_OF(call, struct trigger_reader);
    evidence_take(call, reader->gathering->evidence, &reader->triggers.outcome,
                  "The pipelines that a pipeline started");
    json_each (row, reader->triggers.json) {
        struct check check = check_from_row(row);
        if (reader->above)
            check.name = arena_printf(call->arena, "%s / %s", reader->above, check.name);
        checks_add(call->arena, reader->checks, check);
        if (check.run_id && !check.may_fail && may_open_run(call, reader->gathering))
            call_spawn(call, read_triggers,
                       ARENA_MAKE(call->arena, struct trigger_reader, reader->gathering, check.run_id, check.name,
                                  reader->checks),
                       NULL);
    }
    return done();
}

static void list_triggers(struct call *call, enum endpoint_id endpoint)
{
    struct trigger_reader *reader = STATE_OF(call, struct trigger_reader);
    call_list(call, &(struct listing){{endpoint, VARS({"run_id", var_int(call, reader->run_id)}), .optional = true}},
              &reader->triggers);
}

static struct next try_newer_route(struct call *call)
{
    if (STATE_OF(call, struct trigger_reader)->triggers.outcome.status == HTTP_STATUS_NOT_FOUND)
        list_triggers(call, ENDPOINT_RUN_TRIGGER_JOBS);
    return then(take_triggers);
}

static struct next read_triggers(struct call *call)
{
    list_triggers(call, ENDPOINT_RUN_TRIGGERS);
    return then(try_newer_route);
}

struct job_reader {
    struct gathering *gathering;
    struct run run; /* with only an id, it is read too */
    struct run_detail detail;
    struct rows jobs, statuses;
    struct check_list checks;
};

static bool needs_own_check(const struct job_reader *reader)
{
    size_t in[BUCKET_COUNT] = {0};
    check_each (check, &reader->checks)
        in[check->may_fail && check->state.bucket != BUCKET_PENDING ? BUCKET_SKIPPING : check->state.bucket]++;
    return reader->checks.count == 0 || run_needs_own_check(&reader->run, in);
}

static struct next add_checks(struct call *call)
{
    struct job_reader *reader = STATE_OF(call, struct job_reader);
    if (reader->statuses.outcome.retryable)
        return call_fail_with(call, &reader->statuses.outcome);
    json_each (row, reader->statuses.json) {
        struct check status = check_from_row(row);
        bool is_job = false;
        check_each (check, &reader->checks)
            is_job |= strcmp(check->name, status.name) == 0;
        if (!is_job)
            checks_add(call->arena, &reader->checks, status);
    }
    if (needs_own_check(reader))
        checks_add(call->arena, &reader->checks, check_from_run(call->arena, &reader->run));
    check_each (check, &reader->checks)
        checks_add(call->arena, &reader->gathering->evidence->checks, *check);
    return done();
}

static struct next take_jobs(struct call *call)
{
    struct job_reader *reader = STATE_OF(call, struct job_reader);
    struct evidence *evidence = reader->gathering->evidence;
    struct run *run = &reader->run;
    if (reader->detail.row) {
        *run = run_from_row(call->arena, reader->detail.row);
        evidence->sha = json_get_cstr(run->row, "head_sha");
        evidence->runs = (struct run_list){run, 1};
    }
    if (reader->detail.why_no_jobs)
        evidence_add(call->arena, &evidence->limited, reader->detail.why_no_jobs);
    json_each (row, reader->detail.row ? reader->detail.jobs : reader->jobs.json) {
        struct check job = check_from_job(row);
        job.may_fail |= run->state.bucket == BUCKET_PASS && forge_has_quirk(call->forge, QUIRK_JOBS_MAY_FAIL);
        checks_add(call->arena, &reader->checks, job);
    }
    /* In a pipeline that stops at a manual job, the later jobs will not start by themselves, so they are not pending.
     */
    check_each (check, &reader->checks)
        if (strcmp(run->state.word, "action_required") == 0 && strcmp(check->state.word, "waiting") == 0)
            check->state = state_named("skipped");
    if (needs_own_check(reader) && !run->is_elsewhere && *run->sha &&
        forge_endpoint(call->forge, ENDPOINT_RUN_STATUSES))
        call_list(call,
                  &(struct listing){{ENDPOINT_RUN_STATUSES, VARS({"sha", run->sha}, {"run_id", var_int(call, run->id)}),
                                     .optional = true}},
                  &reader->statuses);
    return then(add_checks);
}

static struct next read_jobs(struct call *call)
{
    struct job_reader *reader = STATE_OF(call, struct job_reader);
    const struct run *run = &reader->run;
    if (run->is_elsewhere || !may_open_run(call, reader->gathering))
        return then(take_jobs);
    if (run->row)
        call_list(call, &(struct listing){{ENDPOINT_RUN_JOBS, VARS({"run_id", var_int(call, run->id)})}},
                  &reader->jobs);
    else
        call_read_run(call, run->id, RUN_WITH_JOBS, &reader->detail);
    if (forge_endpoint(call->forge, ENDPOINT_RUN_TRIGGERS))
        call_spawn(call, read_triggers,
                   ARENA_MAKE(call->arena, struct trigger_reader, reader->gathering, run->id, NULL, &reader->checks),
                   NULL);
    return then(take_jobs);
}

static void open_run(struct call *call, struct gathering *gathering, struct run run)
{
    call_spawn(call, read_jobs, ARENA_MAKE(call->arena, struct job_reader, gathering, run), NULL);
}

void call_gather_run(struct call *call, int64_t run_id, struct evidence *evidence)
{
    open_run(call, ARENA_MAKE(call->arena, struct gathering, evidence), (struct run){run_id});
}

struct pipeline_finder {
    struct gathering *gathering;
    const struct json *pull;
    bool wants_only_merge; /* the commit's own runs are being read apart */
    struct response pull_response, merge;
    struct runs runs;
    struct rows pulls;
};

static struct next list_commit_runs(struct call *call);

static struct next check_merge(struct call *call)
{
    struct pipeline_finder *finder = STATE_OF(call, struct pipeline_finder);
    json_each (parent, json_get(finder->merge.json, "parents")) {
        if (str_is(parent->text, finder->gathering->evidence->sha)) {
            open_run(call, finder->gathering, run_from_row(call->arena, json_get(finder->pull, "head_run")));
            return done();
        }
    }
    return finder->wants_only_merge ? done() : then(list_commit_runs);
}

/* For a while after a push, or if that starts none, the forge still names the run of the commit before. */
static struct next check_head_run(struct call *call)
{
    struct pipeline_finder *finder = STATE_OF(call, struct pipeline_finder);
    finder->pull = finder->pull ? finder->pull : finder->pull_response.json;
    const struct json *run = json_get(finder->pull, "head_run");
    if (!finder->wants_only_merge && str_is(json_get_str(run, "head_sha"), finder->gathering->evidence->sha)) {
        open_run(call, finder->gathering, run_from_row(call->arena, run));
        return done();
    }
    if (json_get(run, "on_merge"))
        call_fetch(call, &(struct request){ENDPOINT_RESOLVE_REF, VARS({"ref", json_get_cstr(run, "head_sha")})},
                   &finder->merge);
    return then(check_merge);
}

static struct next read_pull(struct call *call)
{
    struct pipeline_finder *finder = STATE_OF(call, struct pipeline_finder);
    call_read_pull(call, json_get_int(finder->pull, "number"), &finder->pull_response);
    finder->pull = NULL;
    return then(check_head_run);
}

static struct next open_commit_runs(struct call *call)
{
    struct pipeline_finder *finder = STATE_OF(call, struct pipeline_finder);
    struct evidence *evidence = finder->gathering->evidence;
    if (finder->runs.unread)
        evidence_add(call->arena, &evidence->unread, finder->runs.unread);
    evidence->runs = runs_from_rows(call->arena, finder->runs.rows.json);
    run_each (run, &evidence->runs)
        if (!run->is_replaced && !run->is_aside)
            open_run(call, finder->gathering, *run);
    if (finder->pulls.outcome.status != HTTP_STATUS_NOT_FOUND)
        evidence_take(call, evidence, &finder->pulls.outcome,
                      "The commit's merge requests, which have pipelines of their own,");
    size_t opened = 0;
    json_each (pull, finder->pulls.json) {
        if (!str_is(json_get_str(pull, "sha"), evidence->sha))
            continue;
        if (++opened > MAX_PULLS_OPENED)
            evidence_add(call->arena, &evidence->unread, "The commit heads too many merge requests to read them all.");
        else
            call_spawn(call, read_pull, ARENA_MAKE(call->arena, struct pipeline_finder, finder->gathering, pull, true),
                       NULL);
    }
    return done();
}

static struct next list_commit_runs(struct call *call)
{
    struct pipeline_finder *finder = STATE_OF(call, struct pipeline_finder);
    const char *sha = finder->gathering->evidence->sha;
    call_read_commit_runs(call, sha, 0, &finder->runs);
    if (!finder->pull)
        call_list(call, &(struct listing){{ENDPOINT_PULLS_WITH_COMMIT, VARS({"sha", sha}), .optional = true}},
                  &finder->pulls);
    return then(open_commit_runs);
}

void call_gather_pipelines(struct call *call, const struct json *pull, struct evidence *evidence)
{
    call_spawn(
        call, check_head_run,
        ARENA_MAKE(call->arena, struct pipeline_finder, ARENA_MAKE(call->arena, struct gathering, evidence), pull),
        NULL);
}
