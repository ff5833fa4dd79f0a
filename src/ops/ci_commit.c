/*  statuses, check runs and runs --+--> check runs are refused: the runs' jobs --+--> join checks and runs
 *     ^                            +--> runs are not listed: unstarted runs -----+
 *     |                            +--> Woodpecker's queued pipelines -----------+
 *     +-- the list moved, or the search for started jobs stopped too soon */
#include "base/timestamp.h"
#include "engine/fan_out.h"
#include "forge/handles.h"
#include "ops/ci_evidence.h"
#include "ops/runs.h"

enum { MAX_READS = 3, MAX_RUNS_OPENED = 50 };

struct commit_reader {
    bool is_newest;
    struct evidence *evidence;
    int reads;
    int64_t existed_at; /* the time of a check that is older than the commit says it is, or 0 */
    struct rows statuses, check_runs;
    struct runs runs;

    /* The runs whose jobs stand in for check runs that cannot be read. */
    const struct run *opened[MAX_RUNS_OPENED];
    struct rows jobs[MAX_RUNS_OPENED];
    size_t opened_count;
};

static struct next join(struct call *call)
{
    struct commit_reader *reader = STATE_OF(call, struct commit_reader);
    struct evidence *evidence = reader->evidence;
    for (size_t i = 0; i < reader->opened_count; i++) {
        json_each (job, reader->jobs[i].json) {
            struct check check = check_from_job(job);
            check.suite = reader->opened[i]->suite;
            checks_add(call->arena, &evidence->checks, check);
        }
    }
    evidence->runs = runs_from_rows(call->arena, reader->runs.rows.json);
    call->forge->dialect->join_runs(call->arena, call->forge, &evidence->checks, &evidence->runs);
    return done();
}

static void read_jobs(struct call *call, void *context, size_t index)
{
    struct commit_reader *reader = context;
    call_list(call, &(struct listing){{ENDPOINT_RUN_JOBS, VARS({"run_id", var_int(call, reader->opened[index]->id)})}},
              &reader->jobs[index]);
}

/* No permission lets a fine-grained token of GitHub's read check runs. Jobs stand in for those of Actions, and a run
 * that is not opened still counts as a whole. */
static void open_runs(struct call *call)
{
    struct commit_reader *reader = STATE_OF(call, struct commit_reader);
    evidence_add(call->arena, &reader->evidence->unread,
                 "This token cannot read check runs. Runs, their jobs and statuses were judged, but another app's "
                 "check may have failed. A classic token, or that of gh, can read them.");
    run_each (run, &reader->evidence->runs)
        if (reader->opened_count < MAX_RUNS_OPENED && (!run->is_replaced || run->state.bucket == BUCKET_FAIL))
            reader->opened[reader->opened_count++] = run;
    call_fan_out(call, reader->opened_count, FAN_OUT_WIDTH, read_jobs, reader);
}

static void add_rows(struct call *call, struct check_list *checks, const struct json *rows)
{
    json_each (row, rows) {
        struct check check = check_from_row(row);
        check_read_link(call->arena, call->forge, &check);
        checks_add(call->arena, checks, check);
    }
}

/* A check that is older than the commit's date shows that the committer's clock was wrong. */
static bool stopped_too_soon(struct commit_reader *reader)
{
    int64_t posted, oldest = reader->runs.searched_since;
    check_each (check, &reader->evidence->checks)
        if (timestamp_parse(str_of(check->completed_at), &posted))
            oldest = MIN(oldest, posted);
    reader->existed_at = oldest < reader->runs.searched_since ? oldest : reader->existed_at;
    return oldest < reader->runs.searched_since;
}

static struct next read_lists(struct call *call);

static struct next take_lists(struct call *call)
{
    struct commit_reader *reader = STATE_OF(call, struct commit_reader);
    struct evidence *evidence = reader->evidence;
    const struct outcome *statuses = &reader->statuses.outcome, *check_runs = &reader->check_runs.outcome;
    /* GitHub gives each list a permission of its own. Any other failure is that of the whole question. */
    bool has_two_lists = forge_endpoint(call->forge, ENDPOINT_CHECK_RUNS);
    if (statuses->error && (!has_two_lists || statuses->status != HTTP_STATUS_FORBIDDEN))
        return call_fail_with(call, statuses);
    if (check_runs->error && (check_runs->retryable || check_runs->status != HTTP_STATUS_FORBIDDEN))
        return call_fail_with(call, check_runs);
    evidence->checks.count = 0;
    add_rows(call, &evidence->checks, reader->check_runs.json);
    add_rows(call, &evidence->checks, reader->statuses.json);
    evidence->is_torn = checks_have_duplicate(call->arena, &evidence->checks) || stopped_too_soon(reader);
    if (evidence->is_torn && reader->reads < MAX_READS)
        return then(read_lists);

    evidence_take(call, evidence, statuses, "The commit's statuses");
    evidence->runs = runs_from_rows(call->arena, reader->runs.rows.json);
    bool has_job_statuses = false;
    check_each (check, &evidence->checks)
        has_job_statuses |= check->link_run != 0;
    if (reader->runs.unread)
        evidence_add(call->arena, &evidence->unread, reader->runs.unread);
    else if (has_job_statuses && reader->runs.rows.outcome.error && !reader->runs.has_no_actions)
        evidence_take(call, evidence, &reader->runs.rows.outcome, "The commit's runs");
    call_gather_cancelled_pipelines(call, evidence);
    if (check_runs->error)
        open_runs(call);
    if (reader->runs.only_started_jobs) {
        call_gather_unstarted(call, reader->is_newest, reader->runs.rows.json, evidence);
        call_gather_overwritten(call, evidence);
    }
    return then(join);
}

static struct next read_lists(struct call *call)
{
    struct commit_reader *reader = STATE_OF(call, struct commit_reader);
    const char *sha = reader->evidence->sha;
    struct listing listing = {{ENDPOINT_STATUS_CHECKS, VARS({"sha", sha}), .optional = true}, .reads_ahead = true};
    reader->reads++;
    call_list(call, &listing, &reader->statuses);
    listing.request.endpoint = ENDPOINT_CHECK_RUNS;
    if (forge_endpoint(call->forge, ENDPOINT_CHECK_RUNS))
        call_list(call, &listing, &reader->check_runs);
    call_read_commit_runs(call, sha, reader->existed_at, &reader->runs);
    return then(take_lists);
}

void call_gather_commit(struct call *call, bool is_newest, struct evidence *evidence)
{
    call_spawn(call, read_lists, ARENA_MAKE(call->arena, struct commit_reader, is_newest, evidence), NULL);
}
