#include "tools/people/filter.h"

#include "base/suggest.h"
#include "engine/params.h"
#include "engine/target.h"
#include "ops/access.h"
#include "ops/users.h"

const struct param param_only_owner = {"owner", .description = "Only this user's or organisation's",
                                       .check = check_user_name, .prepare = prepare_me, .local = true};
const struct param param_only_repo = {"repo", .description = "Only this one: owner/name", .local = true};

bool repository_filter_read(struct call *call, struct repository_filter *filter)
{
    struct str given = arg_str(call, "repo"), repo = given;
    struct str owner = str_contains(repo, "/") ? str_cut(&repo, '/') : arg_str(call, "owner");
    *filter = (struct repository_filter){arg_cstr(call, "owner")};
    if (given.len == 0)
        return true;
    if (check_forge_name(call->arena, &owner) || check_forge_name(call->arena, &repo) ||
        (filter->owner && !str_is_nocase(owner, filter->owner))) {
        call_fail(call, "The argument \"repo\" must be owner/name, or a name beside \"owner\", not %s.",
                  quoted(call->arena, given));
        return false;
    }
    *filter = (struct repository_filter){arena_cstr(call->arena, owner), arena_cstr(call->arena, repo)};
    call_move_to(call, arena_printf(call->arena, "%s/%s", filter->owner, filter->repo));
    return may_reach(call, call_repository(call));
}

bool repository_filter_keeps(struct call *call, void *context, const struct json *row)
{
    (void)call;
    const struct repository_filter *filter = context;
    struct str repo = json_get_str(row, "repository"), owner = str_cut(&repo, '/');
    return (!filter->owner || str_is_nocase(owner, filter->owner)) &&
           (!filter->repo || str_is_nocase(repo, filter->repo));
}
