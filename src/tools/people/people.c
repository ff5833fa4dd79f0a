#include "engine/rest.h"
#include "ops/params.h"
#include "ops/users.h"
#include "tools/catalog.h"

static struct next get_user(struct call *call)
{
    struct request request = rest_request(call);
    if (!arg(call, "username"))
        request.endpoint = ENDPOINT_SELF;
    return rest_send(call, &request);
}

static const struct param param_username = {"username", .description = "Default: yourself", .check = check_user_name,
                                            .prepare = prepare_me};
static const struct param param_org = {"org", .check = check_user_name};

static const struct tool tools[] = {
    {
        .name = "get_user",
        .summary = "Read a user's profile, or find out who you are on the forge.",
        .scope = SCOPE_FORGE,
        .optional = PARAMS(&param_username),
        .endpoint = ENDPOINT_USER,
        .start = get_user,
    },
    {
        .name = "search_users",
        .summary = "Find users by login or full name.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_query),
        .endpoint = ENDPOINT_SEARCH_USERS,
    },
    {
        .name = "list_orgs",
        .summary = "List the organisations that you belong to.",
        .scope = SCOPE_FORGE,
        .endpoint = ENDPOINT_MY_ORGS,
    },
    {
        .name = "get_org",
        .summary = "Read an organisation's profile.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .endpoint = ENDPOINT_ORG,
    },
    {
        .name = "list_org_members",
        .summary = "List an organisation's members; only the public ones unless you are a member.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .endpoint = ENDPOINT_ORG_MEMBERS,
    },
};

const struct tool_group tools_people = TOOL_GROUP("people", tools);
