#include "ops/branches.h"

#include "engine/fetch.h"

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

const struct param param_branch = {"branch", .check = check_branch_name};
