/* Brings a pull request's branch up to date with its base.
 *
 *  read --> update --> read back --> after a 500, see whether the head lacks any of the base's commits --> answer */
#include "base/json_write.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "ops/access.h"
#include "ops/params.h"
#include "ops/pull.h"
#include "tools/catalog.h"

struct update {
    struct response before, pull, result;
    struct rows missing; /* the base's commits that the head lacks */
};

static struct next answer_head(struct call *call, bool updated)
{
    const struct response *pull = &STATE_OF(call, struct update)->pull;
    struct buf *out = reply_open(call);
    json_put_bool(out, "updated", updated);
    json_put(out, "head_sha", json_get(pull->json, "head_sha"));
    json_put_cstr(out, "note",
                  !updated      ? "The branch has all of the base's commits already."
                  : !pull->json ? arena_printf(call->arena, "The new head could not be read: %s", pull->outcome.error)
                                : NULL);
    return reply_close(call);
}

static struct next explain_failure(struct call *call)
{
    const struct update *update = STATE_OF(call, struct update);
    const char *unread = update->pull.outcome.error ? update->pull.outcome.error : update->missing.outcome.error;
    if (unread)
        return call_fail(call, "%s Finding out why failed too: %s", update->result.outcome.error, unread);
    return update->missing.json && update->missing.count == 0 ? answer_head(call, false)
                                                              : call_fail_with(call, &update->result.outcome);
}

/* The forge gives no reason for a refusal, and answers 500 where the branch is up to date. The pull request tells more.
 */
static struct next conclude(struct call *call)
{
    struct update *update = STATE_OF(call, struct update);
    const struct json *pull = update->pull.json;
    const struct outcome *outcome = &update->result.outcome;
    if (!outcome->error)
        return answer_head(call, true);
    if (!pull)
        return outcome->retryable ? then(explain_failure) : call_fail_with(call, outcome);
    if (!str_is(json_get_str(pull, "state"), "open"))
        return call_fail(call, "The pull request is %s. Nothing was changed.", pull_state(pull));
    if (!json_get(pull, "head"))
        return call_fail(call, "The pull request was pushed by AGit, and has no branch that the forge could update. "
                               "Update it in a checkout, and push it again. Nothing was changed.");
    if (outcome->status == HTTP_STATUS_CONFLICT)
        return call_fail(call, "%s conflicts with %s. Resolve that in a checkout, and push. Nothing was changed.",
                         json_get_cstr(pull, "head"), json_get_cstr(pull, "base"));
    if (outcome->status == HTTP_STATUS_FORBIDDEN && outcome->cause == CAUSE_OTHER)
        return call_fail(call,
                         "This user may not push to %s by %s: it is protected or another's, or the repository does "
                         "not allow that style. Nothing was changed.",
                         json_get_cstr(pull, "head"), arg_cstr(call, "style"));
    if (outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR &&
        str_equal(json_get_str(pull, "head_sha"), json_get_str(update->before.json, "head_sha")))
        call_list(call,
                  &(struct listing){
                      {ENDPOINT_COMMITS_BETWEEN,
                       VARS({"head", json_get_cstr(pull, "base_sha")}, {"base", json_get_cstr(pull, "head_sha")}),
                       .optional = true},
                      .take = 1},
                  &update->missing);
    return then(explain_failure);
}

static struct next read_back(struct call *call)
{
    call_fetch(call, &(struct request){ENDPOINT_PULL, .optional = true}, &STATE_OF(call, struct update)->pull);
    return then(conclude);
}

static struct next send_update(struct call *call)
{
    struct update *update = STATE_OF(call, struct update);
    const char *written = json_get_cstr(update->before.json, "head_repo");
    if (written && !may_reach(call, written))
        return done();
    call_fetch(call, &(struct request){ENDPOINT_UPDATE_PULL_BRANCH, .optional = true}, &update->result);
    return then(read_back);
}

static struct next update_branch(struct call *call)
{
    struct update *update = CALL_STATE(call, struct update);
    const char *denial =
        arg_is(call, "style", "rebase") ? policy_elevated_denial(call->engine, call->caller, call->forge) : NULL;
    if (denial)
        return call_fail(call, "%s",
                         policy_refusal(call, arena_printf(call->arena, "rebasing rewrites history, and %s", denial)));
    /* The write goes to the repository of the head, which may be a fork that is not allowed. */
    call_read_pull(call, arg_int(call, "index"), &update->before);
    return then(send_update);
}

static const struct param param_style = {"style", .description = "Default merge; rebase needs the elevated tier",
                                         .choices = WORDS("merge", "rebase"), .fallback = "\"merge\""};

static const struct tool tools[] = {
    {
        .name = "update_pull_request_branch",
        .summary = "Bring a pull request's branch up to date with its base branch.",
        .keywords = "sync rebase behind outdated catch base main latest bring date merge",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_style),
        .endpoint = ENDPOINT_UPDATE_PULL_BRANCH,
        .start = update_branch,
    },
};

const struct tool_group tools_update_branch = TOOL_GROUP("pulls", tools);
