#include "tools/code/commit_target.h"

#include "base/suggest.h"
#include "engine/lock.h"
#include "ops/access.h"
#include "ops/branches.h"
#include "ops/refs.h"

const struct param param_new_branch = {"new_branch", .check = check_branch_name};
const struct param param_dry_run = {"dry_run", PARAM_BOOLEAN, .local = true};
const struct param param_pr_title = {"pr_title", .max = 255, .local = true};
const struct param param_pr_body = {"pr_body", PARAM_TEXT, .local = true};

const char *target_branch(const struct commit_target *target)
{
    return target->new_branch ? target->new_branch : target->branch;
}

/* The default branch's name is not known yet. A call that names it and one that does not may therefore race, which
 * sending a commit copes with as it does with other processes. */
void call_lock_target(struct call *call, struct commit_target *target, const char *new_branch)
{
    const char *branch = arg_cstr(call, "branch");
    *target = (struct commit_target){branch, new_branch, branch ? branch_ref(call->arena, branch) : "HEAD"};
    if (!arg(call, "pr_title") && (arg(call, "pr_body") || arg(call, "pr_repo")))
        call_fail(call, "%s needs a pr_title. Nothing was changed.", arg(call, "pr_body") ? "pr_body" : "pr_repo");
    else if (!arg(call, "pr_title") || may_act_as(call, "create_pull_request", "pr_title"))
        target->lock = call_lock_in_repository(call, "branch", target_branch(target) ? target_branch(target) : "HEAD");
}

static struct next check_pull(struct call *call)
{
    struct commit_target *target = STATE_OF(call, struct commit_target);
    const struct json *repository = target->repository.json;
    target->pull = (struct new_pull){repository,
                                     arg_cstr(call, "pr_repo"),
                                     target_branch(target),
                                     target->new_branch ? target->branch : NULL,
                                     arg_str(call, "pr_title"),
                                     arg_str(call, "pr_body")};
    if (!target->head)
        return call_fail(call, "A pull request needs a base, and the repository is empty. Nothing was changed.");
    if (str_is(json_get_str(repository, "default_branch"), target_branch(target)))
        return call_fail(call, "A pull request needs a branch of its own: give new_branch. Nothing was changed.");
    new_pull_check(call, &target->pull);
    return done();
}

static struct next check_branches(struct call *call)
{
    struct commit_target *target = STATE_OF(call, struct commit_target);
    bool is_first =
        target->head_outcome.status == HTTP_STATUS_NOT_FOUND && json_get_bool(target->repository.json, "empty");
    if (target->head_outcome.error && !is_first)
        return call_fail_with(call, &target->head_outcome);
    if (target->existing.json && !arg(call, "new_branch"))
        return call_fail(
            call,
            "The branch %s, which this call would make, already exists, so this may have been done before: look for "
            "its pull request. To do it again, name another branch as \"new_branch\". Nothing was changed.",
            quoted(call->arena, str_of(target->new_branch)));
    if (target->existing.json)
        return call_fail(call,
                         "The branch %s already exists. To add to it, give it as \"branch\" instead of \"new_branch\". "
                         "Nothing was changed.",
                         quoted(call->arena, str_of(target->new_branch)));
    if (!target->branch)
        target->branch = json_get_str(target->repository.json, "default_branch").data;
    return arg(call, "pr_title") ? then(check_pull) : done();
}

static struct next read_branches(struct call *call)
{
    struct commit_target *target = STATE_OF(call, struct commit_target);
    call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &target->repository);
    call_resolve_ref(call_optional(call, &target->head_outcome), target->branch ? target->ref : NULL, &target->head);
    if (target->new_branch)
        call_fetch(
            call,
            &(struct request){ENDPOINT_BRANCH, VARS({"branch", target->new_branch}), .tolerate = HTTP_STATUS_NOT_FOUND},
            &target->existing);
    return then(check_branches);
}

void call_read_target(struct call *call, struct commit_target *target)
{
    call_spawn(call, read_branches, target, NULL);
}
