#include "ops/branches.h"

#include "base/suggest.h"
#include "engine/listing.h"
#include "ops/trees.h"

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
    const struct preparation *preparation = STATE_OF(call, struct preparation);
    call_fetch(call, &(struct request){ENDPOINT_BRANCH, VARS({"branch", preparation->value->text.data})}, NULL);
    return done();
}

struct refused_branch {
    struct str name;
    struct outcome refusal;
    struct rows clashes;
};

/* Git cannot have both "a" and "a/b". */
static bool clashes(struct call *call, void *context, const struct json *row)
{
    (void)call;
    struct str name = json_get_str(row, "ref"), wanted = ((const struct refused_branch *)context)->name;
    str_take_prefix(&name, "refs/heads/");
    return !str_equal(name, wanted) && (is_at_or_below(name, wanted) || is_at_or_below(wanted, name));
}

static struct next explain_clash(struct call *call)
{
    const struct refused_branch *branch = STATE_OF(call, struct refused_branch);
    struct str other = json_get_str(json_first(branch->clashes.json), "ref");
    if (!str_take_prefix(&other, "refs/heads/"))
        return call_fail_with(call, &branch->refusal);
    return call_fail(call,
                     "Git cannot have a branch %s beside the branch %s. Choose another name. Nothing was changed.",
                     quoted(call->arena, branch->name), quoted(call->arena, other));
}

struct next fail_new_branch(struct call *call, const char *name, const struct outcome *refusal)
{
    struct refused_branch *branch = CALL_STATE(call, struct refused_branch);
    *branch = (struct refused_branch){str_of(name), *refusal};
    call_list(call,
              &(struct listing){
                  {ENDPOINT_REFS, VARS({"ref", "heads"}), .optional = true}, .take = 1, .filter = {clashes, branch}},
              &branch->clashes);
    return then(explain_clash);
}

const struct param param_branch = {"branch", .check = check_branch_name};
