#include "engine/reply.h"
#include "ops/ci_status.h"
#include "ops/refs.h"
#include "tools/catalog.h"

static const char *const states[] = {"pending", "success", "error", "failure", "warning", NULL};
static const struct param param_status_state = {"state", .choices = states};
static const struct param param_sha = {"sha", .description = "Commit, branch or tag", .prepare = prepare_ref};
static const struct param param_context = {"context", .description = "The check's name; its latest status counts"};
static const struct param param_description = {"description"};
static const struct param param_target_url = {"target_url", .description = "Link to the details"};

static struct next answer(struct call *call)
{
    const struct ci_status *ci = STATE_OF(call, struct ci_status);
    ci_status_add(reply_open(call), ci, verdict_is_final(&ci->verdict));
    return reply_close(call);
}

static struct next judge_commit(struct call *call)
{
    call_judge_arguments(call, DEFAULT_REF, CALL_STATE(call, struct ci_status));
    return then(answer);
}

static const struct tool tools[] = {
    {
        .name = "get_commit_status",
        .summary = "Judge all the checks of a commit, and name those that fail.",
        .keywords = "checks combined green passing ci",
        .required = PARAMS(&param_build_ref),
        .endpoint = ENDPOINT_RESOLVE_REF,
        .start = judge_commit,
    },
    {
        .name = "list_commit_statuses",
        .summary = "List every status posted on a commit, newest first, superseded ones included.",
        .keywords = "checks history posted",
        .required = PARAMS(&param_ref),
        .optional = PARAMS(&param_status_state),
        .endpoint = ENDPOINT_STATUSES,
    },
    {
        .name = "create_commit_status",
        .summary = "Post the result of a check on a commit.",
        .keywords = "check report external ci mark set",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_sha, &param_status_state, &param_context),
        .optional = PARAMS(&param_description, &param_target_url),
        .endpoint = ENDPOINT_CREATE_STATUS,
    },
};

const struct tool_group tools_statuses = TOOL_GROUP("ci", tools);
