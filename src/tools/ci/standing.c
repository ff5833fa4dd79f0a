#include "base/suggest.h"
#include "engine/flavour.h"
#include "tools/ci/subject.h"
#include "tools/code/refs.h"
#include "tools/rows.h"

enum { MAX_READS = 3, MAX_RUNS_OF_COMMIT = 100 };

struct judge {
    struct subject subject;
    bool with_runs;
    struct standing *standing;
    int reads;
    struct found row, lists[2], jobs, triggers;
    struct json *checks;
    struct runs late_runs; /* read only because the checks looked green */
};

static struct next read_checks(struct call *call);

static struct next judge_run(struct call *call)
{
    struct judge *judge = call->state;
    struct standing *standing = judge->standing;
    if (!standing->run)
        standing->run = judge->row.json;
    const struct json *run = standing->run;
    struct json *checks = json_new(call->arena, JSON_ARRAY);
    json_each (job, judge->jobs.json)
        json_append(checks, check_for_job(call->arena, job));
    rows_move(checks, judge->triggers.json);
    /* What waits behind a step that a person must take is not on its way. */
    json_each (check, strcmp(state_word(run), "action_required") == 0 ? checks : NULL)
        if (strcmp(state_word(check), "waiting") == 0)
            state_set(call->arena, check, "skipped");
    struct verdict jobs = verdict_on(call->arena, checks);
    if (jobs.count == 0 || run_needs_own_check(run, jobs.in))
        json_append(checks, check_for_run(call->arena, run));
    /* A run of one kind, such as a scheduled one, says nothing about the commit's others. */
    struct verdict others = verdict_on(call->arena, standing->runs.found.json);
    for (size_t i = 0; i < others.count; i++)
        if (others.checks[i] != run)
            json_append(checks, check_for_run(call->arena, others.checks[i]));
    standing->verdict = verdict_on(call->arena, checks);
    if (!standing->sha)
        standing->sha = json_get_cstr(run, "head_sha");
    return done();
}

static struct next read_jobs(struct call *call, int64_t run_id)
{
    struct judge *judge = call->state;
    const struct adapter *adapter = call_adapter(call);
    if (source_available(call->forge, &adapter->jobs))
        call_read_jobs(call, run_id, &judge->jobs);
    if (adapter->triggers.path)
        call_read_rows(call, &(struct reading){&adapter->triggers, VARS({"run_id", var_int(call, run_id)})},
                       &judge->triggers);
    return then(judge_run);
}

static struct next take_run(struct call *call, const struct json *run)
{
    ((struct judge *)call->state)->standing->run = run;
    return json_get(run, "elsewhere") ? then(judge_run) : read_jobs(call, json_get_int(run, "id"));
}

static struct next read_newest_run(struct call *call)
{
    const struct json *newest = json_first(((struct judge *)call->state)->standing->runs.found.json);
    return newest ? take_run(call, newest) : done();
}

static void read_runs(struct call *call, struct runs *runs)
{
    const char *sha = ((struct judge *)call->state)->standing->sha;
    bool has_checks = call_adapter(call)->checks[0].path != NULL;
    call_read_runs(call, &(struct run_query){.head_sha = sha, .take = MAX_RUNS_OF_COMMIT, .optional = has_checks},
                   runs);
}

static struct next judge_with_late_runs(struct call *call)
{
    struct judge *judge = call->state;
    const struct found *runs = &judge->late_runs.found;
    if (runs->outcome.retryable)
        return call_fail_with(call, &runs->outcome);
    checks_add_masked_runs(call->arena, judge->checks, runs->json);
    judge->standing->verdict = verdict_on(call->arena, judge->checks);
    return done();
}

static struct next read_late_runs(struct call *call)
{
    read_runs(call, &((struct judge *)call->state)->late_runs);
    return then(judge_with_late_runs);
}

static struct next judge_checks(struct call *call)
{
    struct judge *judge = call->state;
    struct standing *standing = judge->standing;
    const struct outcome *runs = &standing->runs.found.outcome;
    /* Where the verdict needs the runs, only a server that has none is excused. */
    if (runs->retryable || (runs->error && call_adapter(call)->join_runs && runs->status != HTTP_STATUS_NOT_FOUND))
        return call_fail_with(call, runs);
    struct json *checks = json_new(call->arena, JSON_ARRAY);
    bool has_job_statuses = false;
    for (size_t i = 0; i < COUNT_OF(judge->lists); i++)
        rows_move(checks, judge->lists[i].json);
    json_each (check, checks) {
        has_job_statuses |= json_get(check, "page_run") != NULL;
        const char *link = json_get_cstr(check, "html_url");
        if (link && link[0] == '/')
            row_set(call->arena, check, "html_url",
                    arena_printf(call->arena, "%s%s", url_origin(call->arena, &call->forge->connection->base), link));
    }
    bool torn = verdict_on(call->arena, checks).incomplete;
    if (torn && judge->reads < MAX_READS)
        return then(read_checks);
    if (call_adapter(call)->join_runs && standing->runs.found.json)
        checks = call_adapter(call)->join_runs(call->arena, checks, standing->runs.found.json);
    if (has_job_statuses)
        checks_add_masked_runs(call->arena, checks, standing->runs.found.json);
    json_each (run, standing->runs.found.json) {
        if (!words_contain(call_adapter(call)->unchecked_events, json_get_str(run, "event").data))
            continue;
        struct json *check = check_for_run(call->arena, run);
        /* Started jobs come newest first. */
        if (!json_get(check, "id"))
            json_set(check, "id", json_new_int(call->arena, -(int64_t)checks->count));
        json_append(checks, check);
    }
    standing->verdict = verdict_on(call->arena, checks);
    standing->verdict.incomplete = torn;
    if (judge->with_runs || !has_job_statuses || !verdict_is_final(&standing->verdict) ||
        standing->verdict.in[BUCKET_FAIL] > 0)
        return done();
    judge->checks = checks;
    call_learn_flavour(call);
    return then(read_late_runs);
}

static struct next read_checks(struct call *call)
{
    struct judge *judge = call->state;
    struct standing *standing = judge->standing;
    const struct adapter *adapter = call_adapter(call);
    bool has_checks = adapter->checks[0].path != NULL;
    if (!standing->sha)
        return call_fail(call, "The forge names no commit for this, so there are no checks to read.");
    if (judge->with_runs || !has_checks || adapter->join_runs)
        read_runs(call, &standing->runs);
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

static struct next check_trial_merge(struct call *call)
{
    struct judge *judge = call->state;
    json_each (parent, json_get(judge->row.json, "parents"))
        if (str_is(parent->text, judge->standing->sha))
            return take_run(call, json_get(judge->standing->pull, "head_run"));
    return then(read_checks);
}

static struct next find_head_run(struct call *call)
{
    struct judge *judge = call->state;
    const struct standing *standing = judge->standing;
    /* For a while after a push, or if that starts none, the forge still names the run of the commit before. */
    const struct json *run = standing->sha ? json_get(standing->pull, "head_run") : NULL;
    if (run && str_is(json_get_str(run, "head_sha"), standing->sha))
        return take_run(call, run);
    if (!json_get(run, "on_merge"))
        return then(read_checks);
    call_read_row(call, &(struct reading){&call_adapter(call)->commit, VARS({"ref", json_get_cstr(run, "head_sha")})},
                  &judge->row);
    return then(check_trial_merge);
}

static struct next take_pull(struct call *call)
{
    struct judge *judge = call->state;
    struct standing *standing = judge->standing;
    if (!standing->pull)
        standing->pull = judge->row.json;
    call_read_pull_head(call, standing->pull, &standing->sha);
    return then(find_head_run);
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
    if (subject->run_id) {
        call_read_run(call, subject->run_id, &judge->row);
        return read_jobs(call, subject->run_id);
    }
    if (forge_is_native(call->forge) && ref_ends_like_a_format(str_of(subject->ref))) {
        call_resolve_ref(call, subject->ref, &judge->standing->sha);
        return then(read_checks);
    }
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
    call_spawn(call, find_commit, judge, NULL);
}

void call_judge_pull(struct call *call, const struct json *pull, struct standing *standing)
{
    struct judge *judge = ARENA_NEW(call->arena, struct judge);
    judge->standing = standing;
    *standing = (struct standing){.pull = pull};
    call_spawn(call, take_pull, judge, NULL);
}
