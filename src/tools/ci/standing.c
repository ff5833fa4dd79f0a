#include "base/suggest.h"
#include "tools/ci/subject.h"

enum { MAX_READS = 3, MAX_RUNS_OF_COMMIT = 100 };

struct judge {
    struct subject subject;
    bool with_runs;
    struct standing *standing;
    int reads;
    struct found row, lists[2], jobs;
};

static struct next read_checks(struct call *call);

static struct json *check_for(struct call *call, const struct json *row, const char *id_key)
{
    struct json *check = json_copy(call->arena, row);
    if (json_get(row, "id")) {
        json_set(check, id_key, json_new_int(call->arena, json_get_int(row, "id")));
        row_set(call->arena, check, "key", arena_printf(call->arena, "%s %s", id_key, json_get_cstr(row, "id")));
    }
    return check;
}

/* `run` may also be a started job, which has a name and no id. */
static struct json *check_for_run(struct call *call, const struct json *run)
{
    struct json *check = check_for(call, run, "run_id");
    const char *job = json_get_cstr(run, "name");
    const char *name = arena_printf(call->arena, "%s%s%s (%s)", json_get_str(run, "workflow").data, job ? " / " : "",
                                    job ? job : "", json_get_str(run, "event").data);
    row_set(call->arena, check, "name", name);
    row_set(call->arena, check, "key", name);
    return check;
}

static struct next judge_run(struct call *call)
{
    struct judge *judge = call->state;
    struct standing *standing = judge->standing;
    const struct json *run = standing->run = judge->row.json;
    struct json *checks = json_new(call->arena, JSON_ARRAY);
    json_each (job, judge->jobs.json)
        json_append(checks, check_for(call, job, "job_id"));
    struct verdict jobs = verdict_on(call->arena, checks);
    /* A run may be done while its jobs wait, or fail or go on with no job to show for it. */
    enum bucket own = state_bucket(run);
    if (jobs.count == 0 ||
        (own != BUCKET_PASS && own != BUCKET_SKIPPING && jobs.in[own] == 0 && !jobs.in[BUCKET_FAIL]) ||
        (own == BUCKET_PENDING && jobs.in[own] == 0))
        json_append(checks, check_for_run(call, run));
    standing->verdict = verdict_on(call->arena, checks);
    if (!standing->sha)
        standing->sha = json_get_cstr(run, "head_sha");
    return done();
}

static struct next read_run(struct call *call, int64_t run_id)
{
    struct judge *judge = call->state;
    call_read_run(call, run_id, &judge->row);
    if (source_available(call->forge, &call_adapter(call)->jobs))
        call_read_jobs(call, run_id, &judge->jobs);
    return then(judge_run);
}

static struct next read_newest_run(struct call *call)
{
    const struct json *newest = json_first(((struct judge *)call->state)->standing->runs.found.json);
    return newest ? read_run(call, json_get_int(newest, "id")) : done();
}

static struct next judge_checks(struct call *call)
{
    struct judge *judge = call->state;
    struct standing *standing = judge->standing;
    if (standing->runs.found.outcome.passing)
        return call_fail_with(call, &standing->runs.found.outcome);
    struct json *checks = json_new(call->arena, JSON_ARRAY);
    for (size_t i = 0; i < COUNT_OF(judge->lists); i++)
        rows_move(checks, judge->lists[i].json);
    json_each (check, checks) {
        const char *link = json_get_cstr(check, "html_url");
        if (link && link[0] == '/')
            row_set(call->arena, check, "html_url",
                    arena_printf(call->arena, "%s%s", url_origin(call->arena, &call->forge->connection->base), link));
    }
    bool torn = verdict_on(call->arena, checks).incomplete;
    if (torn && judge->reads < MAX_READS)
        return then(read_checks);
    json_each (run, standing->runs.found.json) {
        if (!words_contain(call_adapter(call)->unchecked_events, json_get_str(run, "event").data))
            continue;
        struct json *check = check_for_run(call, run);
        /* Started jobs come newest first. */
        if (!json_get(check, "id"))
            json_set(check, "id", json_new_int(call->arena, -(int64_t)checks->count));
        json_append(checks, check);
    }
    standing->verdict = verdict_on(call->arena, checks);
    standing->verdict.incomplete = torn;
    return done();
}

static struct next read_checks(struct call *call)
{
    struct judge *judge = call->state;
    struct standing *standing = judge->standing;
    const struct adapter *adapter = call_adapter(call);
    bool has_checks = adapter->checks[0].path != NULL;
    if (!standing->sha)
        return call_fail(call, "The forge names no commit for this, so there are no checks to read.");
    if (json_get(standing->pull, "head_run_id"))
        return read_run(call, json_get_int(standing->pull, "head_run_id"));
    if (judge->with_runs || !has_checks)
        call_read_runs(
            call, &(struct run_query){.head_sha = standing->sha, .take = MAX_RUNS_OF_COMMIT, .optional = has_checks},
            &standing->runs);
    judge->reads++;
    for (size_t i = 0; i < COUNT_OF(adapter->checks) && adapter->checks[i].path; i++)
        call_read_rows(call, &(struct reading){&adapter->checks[i], VARS({"sha", standing->sha})}, &judge->lists[i]);
    return then(has_checks ? judge_checks : read_newest_run);
}

static struct next take_commit(struct call *call)
{
    struct judge *judge = call->state;
    const struct outcome *outcome = &judge->row.outcome;
    if (outcome->status == HTTP_STATUS_UNPROCESSABLE_ENTITY)
        return call_fail(call, "%s has no branch, tag or commit %s.", call_repository(call),
                         quoted(call->arena, str_of(judge->subject.ref)));
    if (outcome->error)
        return call_fail_with(call, outcome);
    judge->standing->sha = json_get_cstr(judge->row.json, "sha");
    return then(read_checks);
}

static struct next take_pull(struct call *call)
{
    struct judge *judge = call->state;
    struct standing *standing = judge->standing;
    if (!standing->pull)
        standing->pull = judge->row.json;
    standing->sha = json_get_cstr(standing->pull, "head_sha");
    return then(read_checks);
}

static struct next find_commit(struct call *call)
{
    struct judge *judge = call->state;
    const struct subject *subject = &judge->subject;
    const struct adapter *adapter = call_adapter(call);
    if (subject->index) {
        call_read_pull(call, subject->index, &judge->row);
        return then(take_pull);
    }
    if (subject->run_id)
        return read_run(call, subject->run_id);
    call_read_row(call,
                  &(struct reading){&adapter->commit, VARS({"ref", subject->ref ? subject->ref : adapter->default_ref}),
                                    .optional = true},
                  &judge->row);
    return then(take_commit);
}

void call_read_standing(struct call *call, const struct subject *subject, bool with_runs, struct standing *standing)
{
    struct judge *judge = ARENA_NEW(call->arena, struct judge);
    *judge = (struct judge){*subject, with_runs, standing};
    *standing = (struct standing){0};
    call_branch(call, find_commit, judge, NULL);
}

void call_judge_pull(struct call *call, const struct json *pull, struct standing *standing)
{
    struct judge *judge = ARENA_NEW(call->arena, struct judge);
    judge->standing = standing;
    *standing = (struct standing){.pull = pull};
    call_branch(call, take_pull, judge, NULL);
}
