#include "tools/code/branches.h"

#include "ops/refs.h"
#include "tools/catalog.h"

const struct view view_branch =
    VIEW({"name", FIELD_ID}, {"commit.id", FIELD_ID, .as = "sha"}, {"commit.timestamp", FIELD_BRIEF, .as = "date"},
         {"protected", FIELD_BRIEF}, {"commit.message", .as = "message", .convert = convert_first_line},
         {"commit.author.name", .as = "author"}, {"required_approvals"}, {"enable_status_check"},
         {"status_check_contexts"}, {"user_can_push", FIELD_ZERO}, {"user_can_merge", FIELD_ZERO});

const struct view view_default_branch = VIEW({"default_branch"}, {"empty"});

const char *check_branch_name(struct arena *arena, struct str *text)
{
    str_take_prefix(text, "refs/heads/");
    struct str enclosed = str_of(arena_printf(arena, "/%.*s/", STR_ARG(*text)));
    bool valid = !strpbrk(enclosed.data, " ~^:?*[\\") && !str_starts(*text, "-") && !str_ends(*text, ".") &&
                 !str_is(*text, "@") && !str_is(*text, "HEAD");
    for (const char *const *banned = WORDS("..", "@{", "//", "/.", ".lock/"); *banned; banned++)
        valid &= !str_contains(enclosed, *banned);
    return valid ? NULL : "a branch name that git allows, without spaces, \"..\" or any of ~^:?*[\\";
}

struct next prepare_branch(struct call *call)
{
    const struct preparation *preparation = call->state;
    call_fetch(call, &(struct request){{HTTP_GET, BRANCH_ROUTE}, VARS({"branch", preparation->value->text.data})},
               NULL);
    return done();
}

const struct param param_branch = {"branch", .check = check_branch_name};
static const struct param param_new_name = {"new_branch_name", .check = check_branch_name};
static const struct param param_start = {
    "old_ref_name", .description = "Branch, tag or commit to start from; the default branch if absent",
    .prepare = prepare_ref};

static const struct tool tools[] = {
    {
        .name = "list_branches",
        .summary = "List a repository's branches with their head commits.",
        .route = {HTTP_GET, "~/branches"},
        .reply = REPLY_PAGED,
        .view = &view_branch,
    },
    {
        .name = "get_branch",
        .summary = "Read a branch's head commit and protection, and whether you may push to it.",
        .required = PARAMS(&param_branch),
        .route = {HTTP_GET, BRANCH_ROUTE},
        .view = &view_branch,
    },
    {
        .name = "create_branch",
        .summary = "Create a branch. To commit to a new branch, commit_changes does both in one call.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_new_name),
        .optional = PARAMS(&param_start),
        .route = {HTTP_POST, "~/branches"},
        .view = &view_branch,
    },
};

const struct tool_group tools_branches = TOOL_GROUP("code", tools);
