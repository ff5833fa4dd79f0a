#include "ops/branches.h"

#include "engine/rest.h"
#include "ops/refs.h"
#include "tools/catalog.h"

static const struct param param_new_name = {"new_branch_name", .check = check_branch_name};
static const struct param param_start = {
    "old_ref_name", .description = "Branch, tag or commit to start from; the default branch if absent",
    .prepare = prepare_ref};

/* The forge says that the branch exists when its name only clashes with another's. */
static struct next check_created(struct call *call)
{
    const struct outcome *outcome = STATE_OF(call, struct outcome);
    if (outcome->status == HTTP_STATUS_CONFLICT)
        return fail_new_branch(call, arg_cstr(call, param_new_name.name), outcome);
    return outcome->error ? call_fail_with(call, outcome) : done();
}

static struct next create_branch(struct call *call)
{
    call_spawn(call, rest_run, NULL, CALL_STATE(call, struct outcome));
    return then(check_created);
}

static const struct tool tools[] = {
    {
        .name = "list_branches",
        .summary = "List a repository's branches with their head commits.",
        .keywords = "heads",
        .endpoint = ENDPOINT_BRANCHES,
    },
    {
        .name = "get_branch",
        .summary = "Read a branch's head commit and protection, and whether you may push to it.",
        .keywords = "head tip details",
        .required = PARAMS(&param_branch),
        .endpoint = ENDPOINT_BRANCH,
    },
    {
        .name = "create_branch",
        .summary = "Create a branch. To commit to a new branch, commit_changes does both in one call.",
        .keywords = "cut off",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_new_name),
        .optional = PARAMS(&param_start),
        .endpoint = ENDPOINT_CREATE_BRANCH,
        .start = create_branch,
    },
};

const struct tool_group tools_branches = TOOL_GROUP("code", tools);
