#include "ops/ci_status.h"
#include "engine/flavour.h"
#include "ops/refs.h"
#include "ops/rows.h"

enum { MAX_READS = 3, MAX_RUNS_OF_COMMIT = 100 };

/* A forge with neither has only runs, and a commit's checks are then the jobs of its newest. */
static const enum endpoint_id check_lists[] = {ENDPOINT_CHECK_RUNS, ENDPOINT_STATUS_CHECKS};

struct judge {
    struct ci_target target;
    bool with_runs;
    struct ci_status *ci;
    int reads;
    struct response row;
    struct rows lists[COUNT_OF(check_lists)], jobs, triggers;
    struct json *checks;
    struct runs late_runs; /* read only because the checks looked green */
};

static struct next read_checks(struct call *call);

static struct next judge_run(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    struct ci_status *ci = judge->ci;
    if (!ci->run)
        ci->run = judge->row.json;
    const struct json *run = ci->run;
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
    struct verdict others = verdict_on(call->arena, ci->runs.rows.json);
    for (size_t i = 0; i < others.count; i++)
        if (others.checks[i] != run)
            json_append(checks, check_for_run(call->arena, others.checks[i]));
    ci->verdict = verdict_on(call->arena, checks);
    if (!ci->sha)
        ci->sha = json_get_cstr(run, "head_sha");
    return done();
}

static struct next read_jobs(struct call *call, int64_t run_id)
{
    struct judge *judge = STATE_OF(call, struct judge);
    if (forge_endpoint(call->forge, ENDPOINT_RUN_JOBS))
        call_read_jobs(call, run_id, &judge->jobs);
    if (forge_endpoint(call->forge, ENDPOINT_RUN_TRIGGERS))
        call_list(call, &(struct listing){{ENDPOINT_RUN_TRIGGERS, VARS({"run_id", var_int(call, run_id)})}},
                  &judge->triggers);
    return then(judge_run);
}

static struct next take_run(struct call *call, const struct json *run)
{
    STATE_OF(call, struct judge)->ci->run = run;
    return json_get(run, "elsewhere") ? then(judge_run) : read_jobs(call, json_get_int(run, "id"));
}

static struct next read_newest_run(struct call *call)
{
    const struct json *newest = json_first(STATE_OF(call, struct judge)->ci->runs.rows.json);
    return newest ? take_run(call, newest) : done();
}

static void read_runs(struct call *call, struct runs *runs)
{
    const char *sha = STATE_OF(call, struct judge)->ci->sha;
    bool has_checks = forge_endpoint(call->forge, ENDPOINT_STATUS_CHECKS);
    call_read_runs(call, &(struct run_query){.head_sha = sha, .take = MAX_RUNS_OF_COMMIT, .optional = has_checks},
                   runs);
}

static struct next judge_with_late_runs(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    const struct rows *runs = &judge->late_runs.rows;
    if (runs->outcome.retryable)
        return call_fail_with(call, &runs->outcome);
    checks_add_masked_runs(call->arena, judge->checks, runs->json);
    judge->ci->verdict = verdict_on(call->arena, judge->checks);
    return done();
}

static struct next read_late_runs(struct call *call)
{
    read_runs(call, &STATE_OF(call, struct judge)->late_runs);
    return then(judge_with_late_runs);
}

static struct next judge_checks(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    struct ci_status *ci = judge->ci;
    const struct outcome *runs = &ci->runs.rows.outcome;
    /* Where the verdict needs the runs, only a server that has none is excused. */
    if (runs->retryable || (runs->error && call->forge->dialect->join_runs && runs->status != HTTP_STATUS_NOT_FOUND))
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
    if (call->forge->dialect->join_runs && ci->runs.rows.json)
        checks = call->forge->dialect->join_runs(call->arena, checks, ci->runs.rows.json);
    if (has_job_statuses)
        checks_add_masked_runs(call->arena, checks, ci->runs.rows.json);
    json_each (run, ci->runs.rows.json) {
        if (!words_contain(call->forge->dialect->unchecked_events, json_get_str(run, "event").data))
            continue;
        struct json *check = check_for_run(call->arena, run);
        /* Started jobs come newest first. */
        if (!json_get(check, "id"))
            json_set(check, "id", json_new_int(call->arena, -(int64_t)checks->count));
        json_append(checks, check);
    }
    ci->verdict = verdict_on(call->arena, checks);
    ci->verdict.incomplete = torn;
    if (judge->with_runs || !has_job_statuses || !verdict_is_final(&ci->verdict) || ci->verdict.in[BUCKET_FAIL] > 0)
        return done();
    judge->checks = checks;

    return read_late_runs(call);
}

static struct next read_checks(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    struct ci_status *ci = judge->ci;
    bool has_checks = forge_endpoint(call->forge, ENDPOINT_STATUS_CHECKS);
    if (!ci->sha)
        return call_fail(call, "The forge names no commit for this, so there are no checks to read.");
    if (judge->with_runs || !has_checks || call->forge->dialect->join_runs)
        read_runs(call, &ci->runs);
    judge->reads++;
    for (size_t i = 0; i < COUNT_OF(check_lists); i++)
        if (forge_endpoint(call->forge, check_lists[i]))
            call_list(call, &(struct listing){{check_lists[i], VARS({"sha", ci->sha})}}, &judge->lists[i]);
    return then(has_checks ? judge_checks : read_newest_run);
}

static struct next check_trial_merge(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    json_each (parent, json_get(judge->row.json, "parents"))
        if (str_is(parent->text, judge->ci->sha))
            return take_run(call, json_get(judge->ci->pull, "head_run"));
    return then(read_checks);
}

static struct next find_head_run(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    const struct ci_status *ci = judge->ci;
    /* For a while after a push, or if that starts none, the forge still names the run of the commit before. */
    const struct json *run = ci->sha ? json_get(ci->pull, "head_run") : NULL;
    if (run && str_is(json_get_str(run, "head_sha"), ci->sha))
        return take_run(call, run);
    if (!json_get(run, "on_merge"))
        return then(read_checks);
    call_fetch(call, &(struct request){ENDPOINT_RESOLVE_REF, VARS({"ref", json_get_cstr(run, "head_sha")})},
               &judge->row);
    return then(check_trial_merge);
}

static struct next take_pull(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    struct ci_status *ci = judge->ci;
    if (!ci->pull)
        ci->pull = judge->row.json;
    call_read_pull_head(call, ci->pull, &ci->sha);
    return then(find_head_run);
}

static struct next read_given_run(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    call_read_run(call, judge->target.run_id, &judge->row);
    return read_jobs(call, judge->target.run_id);
}

static struct next find_commit(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    const struct ci_target *target = &judge->target;
    if (judge->with_runs || target->run_id)
        call_learn_flavour(call);
    if (target->index) {
        call_read_pull(call, target->index, &judge->row);
        return then(take_pull);
    }
    if (target->run_id) {
        return then(read_given_run);
    }
    call_resolve_ref(call, target->ref, &judge->ci->sha);
    return then(read_checks);
}

void call_read_ci_status(struct call *call, const struct ci_target *target, bool with_runs, struct ci_status *ci)
{

    *ci = (struct ci_status){0};
    call_spawn(call, find_commit, ARENA_MAKE(call->arena, struct judge, *target, with_runs, ci), NULL);
}

void call_judge_pull(struct call *call, const struct json *pull, struct ci_status *ci)
{
    struct judge *judge = ARENA_MAKE(call->arena, struct judge, .ci = ci);
    *ci = (struct ci_status){.pull = pull};
    call_spawn(call, take_pull, judge, NULL);
}
