#include "base/json_write.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/users.h"
#include "tools/catalog.h"

struct self {
    struct outcome profile;
    const char *name;
};

static struct next answer_name(struct call *call)
{
    struct buf *out = reply_open(call);
    json_put_cstr(out, "login", STATE_OF(call, struct self)->name);
    json_put_cstr(out, "note", "The token lacks the scope read:user, so only the name is known.");
    return reply_close(call);
}

static struct next settle_for_name(struct call *call)
{
    struct self *self = STATE_OF(call, struct self);
    if (self->profile.cause != CAUSE_MISSING_SCOPE)
        return self->profile.error ? call_fail_with(call, &self->profile) : done();
    call_read_own_name(call, &self->name);
    return then(answer_name);
}

static struct next read_own_profile(struct call *call)
{
    return rest_send(call, &(struct request){ENDPOINT_SELF});
}

static struct next get_user(struct call *call)
{
    if (arg(call, "username") && !includes_me(arg(call, "username")))
        return rest_run(call);
    call_spawn(call, read_own_profile, NULL, &CALL_STATE(call, struct self)->profile);
    return then(settle_for_name);
}

static const char *drop_at_sign(struct arena *arena, struct str *text)
{
    (void)arena;
    str_take_prefix(text, "@");
    return text->len > 0 ? NULL : "part of a login or name";
}

static const struct param param_name_part = {"q", .check = drop_at_sign};
static const struct param param_username = {"username", .description = "Default: yourself", .check = check_user_name};
static const struct param param_org = {"org", .check = check_user_name};

static const struct tool tools[] = {
    {
        .name = "get_user",
        .summary = "Read a user's profile, or find out who you are on the forge.",
        .keywords = "whoami am myself authenticated current logged",
        .scope = SCOPE_FORGE,
        .optional = PARAMS(&param_username),
        .endpoint = ENDPOINT_USER,
        .start = get_user,
    },
    {
        .name = "search_users",
        .summary = "Find users by login or full name.",
        .keywords = "username lookup name",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_name_part),
        .endpoint = ENDPOINT_SEARCH_USERS,
    },
    {
        .name = "list_orgs",
        .summary = "List the organisations that you belong to.",
        .keywords = "belong membership",
        .scope = SCOPE_FORGE,
        .endpoint = ENDPOINT_MY_ORGS,
    },
    {
        .name = "get_org",
        .summary = "Read an organisation's profile.",
        .keywords = "details info",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .endpoint = ENDPOINT_ORG,
    },
    {
        .name = "list_org_members",
        .summary = "List an organisation's members; only the public ones unless you are a member.",
        .keywords = "users belongs",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .endpoint = ENDPOINT_ORG_MEMBERS,
    },
};

const struct tool_group tools_people = TOOL_GROUP("people", tools);
