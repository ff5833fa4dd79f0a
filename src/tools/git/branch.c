/* git_branch.
 *
 *  create, switch:  lock --> look for commits that would be left on no branch --> run git --> read the tip --> answer
 *  delete:          lock --> read the tip, and ask whether it is merged --> run git --> answer */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "ops/refs.h"
#include "tools/catalog.h"
#include "tools/git/arguments.h"
#include "tools/git/worktree.h"

/* Refuses what git would take for an option or expand to another branch, such as "@{-1}". Git checks the rest. */
static const char *check_local_branch_name(struct arena *arena, struct str *text)
{
    (void)arena;
    str_take_prefix(text, "refs/heads/");
    bool plain =
        !str_starts(*text, "-") && !str_is(*text, "@") && !strpbrk(text->data, "~^: ") && !str_contains(*text, "@{");
    return plain ? NULL : "a branch's name";
}

static const struct param param_operation = {"operation", .choices = WORDS("create", "switch", "delete")};
static const struct param param_name = {"name", .check = check_local_branch_name};
static const struct param param_start_point = {"start_point", .check = check_revision};
static const struct param param_checkout = {"checkout", PARAM_BOOLEAN, "Switch to the new branch"};

struct change {
    struct child git, commit, merged, stranded;
};

static bool is_switch(const struct call *call)
{
    return arg_is(call, param_operation.name, "switch");
}

static void read_tip(struct call *call, struct change *change)
{
    change->commit.optional = true;
    call_git(call, GIT_READ,
             WORDS("show-ref", "--verify", "--hash", branch_ref(call->arena, arg_cstr(call, param_name.name))), STR(""),
             &change->commit);
}

static struct next report_branch(struct call *call)
{
    const struct change *change = STATE_OF(call, struct change);
    struct buf *out = reply_open(call);
    json_put_str(out,
                 arg_is(call, param_operation.name, "create") ? "created"
                 : is_switch(call)                            ? "switched"
                                                              : "deleted",
                 arg_str(call, param_name.name));
    json_put_cstr(out, "sha", child_text(call, &change->commit));
    json_put_flag(out, "checked_out", arg_bool(call, param_checkout.name));
    return reply_close(call);
}

static struct next read_new_tip(struct call *call)
{
    read_tip(call, STATE_OF(call, struct change));
    return then(report_branch);
}

static struct next create_or_switch(struct call *call)
{
    struct change *change = STATE_OF(call, struct change);
    const char *name = arg_cstr(call, param_name.name), *start = arg_cstr(call, param_start_point.name);
    if (change->stranded.output && change->stranded.output->len > 0)
        return call_fail(call,
                         "Switching would leave the commit %s on no branch. First create a branch without "
                         "\"start_point\", to keep it.",
                         child_text(call, &change->stranded));
    /* Left to itself, a switch overwrites ignored files that the other branch tracks. */
    call_git(call, GIT_WRITE,
             is_switch(call) ? WORDS("switch", "--quiet", "--no-overwrite-ignore", name)
             : arg_bool(call, param_checkout.name)
                 ? WORDS("switch", "--quiet", "--no-overwrite-ignore", "--create", name, start)
                 : WORDS("branch", "--quiet", name, start),
             STR(""), &change->git);
    return then(read_new_tip);
}

/* Commits made on a detached HEAD are lost to sight once it moves. */
static struct next find_stranded(struct call *call)
{
    struct change *change = STATE_OF(call, struct change);
    const char *start = arg_cstr(call, param_start_point.name);
    if (is_switch(call) || (start && arg_bool(call, param_checkout.name)))
        call_git(call, GIT_READ,
                 WORDS("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--not", "--branches", "--tags",
                       "--remotes", start ? start : "--branches", "--"),
                 STR(""), &change->stranded);
    return then(create_or_switch);
}

static struct next delete_if_merged(struct call *call)
{
    struct change *change = STATE_OF(call, struct change);
    const char *name = arg_cstr(call, param_name.name);
    if (change->commit.status != 0)
        return call_fail(call, "There is no local branch %s.", quoted(call->arena, str_of(name)));
    if (change->merged.status != 0)
        return call_fail(call, "The branch %s is not merged into HEAD, so it was not deleted.",
                         quoted(call->arena, str_of(name)));
    call_git(call, GIT_WRITE, WORDS("branch", "--quiet", "--delete", name), STR(""), &change->git);
    return then(report_branch);
}

static struct next change_branch(struct call *call)
{
    struct change *change = CALL_STATE(call, struct change);
    if (arg_is(call, param_operation.name, "create"))
        return then(find_stranded);
    if (arg(call, param_start_point.name) || (arg_bool(call, param_checkout.name) && !is_switch(call)))
        return call_fail(call, "\"start_point\" and \"checkout\" go only with the operation create.");
    if (is_switch(call))
        return then(find_stranded);
    read_tip(call, change);
    /* Git's own test is weaker: it passes a branch that was merely pushed. */
    change->merged.optional = true;
    call_git(call, GIT_READ,
             WORDS("merge-base", "--is-ancestor", branch_ref(call->arena, arg_cstr(call, param_name.name)), "HEAD"),
             STR(""), &change->merged);
    return then(delete_if_merged);
}

static const struct tool tools[] = {
    {
        .name = "git_branch",
        .summary = "Create, switch to or delete a local branch. An unmerged branch is not deleted.",
        .keywords = "local switch checkout",
        .effect = EFFECT_DESTRUCTIVE,
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .required = PARAMS(&param_operation, &param_name),
        .optional = PARAMS(&param_start_point, &param_checkout),
        .start = change_branch,
    },
};

const struct tool_group tools_git_branch = TOOL_GROUP("git", tools);
