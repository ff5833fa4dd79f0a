/*  a pull request --> its head --+--> required checks ------------------+
 *  a ref -----------> its commit +--> the commit's checks, or pipelines -+--> the verdict
 *  a run ---------------------------> its jobs --------------------------+ */
#include "ops/ci_status.h"

#include "base/json_write.h"
#include "engine/flavour.h"
#include "ops/ci_evidence.h"
#include "ops/refs.h"
#include "ops/rows.h"

struct judge {
    struct ci_status *ci;
    struct response pull;
    struct evidence evidence;
};

bool evidence_take(struct call *call, struct evidence *evidence, const struct outcome *outcome, const char *what)
{
    if (outcome->retryable)
        call_fail_with(call, outcome);
    else if (outcome->error)
        evidence_add(call->arena, &evidence->unread,
                     arena_printf(call->arena, "%s could not be read. %s", what, outcome->error));
    return !outcome->error;
}

static struct next conclude(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    judge->ci->sha = judge->evidence.sha;
    judge->ci->runs = judge->evidence.runs;
    judge->ci->verdict = verdict_on(call->arena, &judge->evidence);
    return done();
}

static struct next gather(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    struct evidence *evidence = &judge->evidence;
    const struct json *pull = judge->ci->pull;
    bool is_open = str_is(json_get_str(pull, "state"), "open");
    if (!evidence->sha)
        return call_fail(call, "The forge names no commit for this, so there are no checks to read.");
    /* Required checks often run only on pull requests, so a ref's verdict does not wait for them. */
    if (is_open && json_get(pull, "base"))
        call_gather_required(call, json_get_cstr(pull, "base"), evidence);
    if (call->forge->dialect->join_runs)
        call_gather_commit(call, is_open || judge->ci->target.is_branch, evidence);
    else
        call_gather_pipelines(call, pull, evidence);
    return then(conclude);
}

static struct next find_head(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    if (!judge->ci->pull)
        judge->ci->pull = judge->pull.json;
    call_learn_flavour(call);
    call_read_pull_head(call, judge->ci->pull, &judge->evidence.sha);
    return then(gather);
}

static struct next gather_run(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    call_gather_run(call, judge->ci->target.run_id, &judge->evidence);
    return then(conclude);
}

static struct next find_commit(struct call *call)
{
    struct judge *judge = STATE_OF(call, struct judge);
    const struct ci_target *target = &judge->ci->target;
    call_learn_flavour(call);
    if (target->index) {
        call_read_pull(call, target->index, &judge->pull);
        return then(find_head);
    }
    if (target->run_id)
        return then(gather_run);
    call_resolve_ref(call, target->is_branch && target->ref ? branch_ref(call->arena, target->ref) : target->ref,
                     &judge->evidence.sha);
    return then(gather);
}

void call_read_ci_status(struct call *call, const struct ci_target *target, struct ci_status *ci)
{
    *ci = (struct ci_status){*target};
    call_spawn(call, find_commit, ARENA_MAKE(call->arena, struct judge, ci), NULL);
}

void call_judge_arguments(struct call *call, enum ci_target_default fallback, struct ci_status *ci)
{
    *ci = (struct ci_status){0};
    struct call *child = call_spawn(call, find_commit, ARENA_MAKE(call->arena, struct judge, ci), NULL);
    call_choose_ci_target(child, fallback, &ci->target);
}

void call_judge_pull(struct call *call, const struct json *pull, struct ci_status *ci)
{
    *ci = (struct ci_status){.pull = pull};
    call_spawn(call, find_head, ARENA_MAKE(call->arena, struct judge, ci), NULL);
}

void ci_status_add(struct buf *out, const struct ci_status *ci, bool terminal)
{
    ci_target_add(out, &ci->target, ci->sha);
    verdict_add(out, &ci->verdict, terminal);
    if (ci->pull && strcmp(pull_state(ci->pull), "open") != 0)
        json_put_cstr(out, "state", pull_state(ci->pull));
}
