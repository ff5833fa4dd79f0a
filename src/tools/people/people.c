#include "engine/rest.h"
#include "ops/params.h"
#include "ops/users.h"
#include "tools/catalog.h"

static const struct view view_user =
    VIEW({"login", FIELD_ID}, {"full_name", FIELD_BRIEF}, {"id"}, {"email"}, {"description"}, {"location"}, {"website"},
         {"is_admin"}, {"visibility"}, {"followers_count"}, {"created", FIELD_TIME}, {"html_url"});
static const struct view view_organization =
    VIEW({"name", FIELD_ID}, {"full_name", FIELD_BRIEF}, {"description", FIELD_BRIEF}, {"id"}, {"email"}, {"location"},
         {"website"}, {"visibility"});

static struct next get_user(struct call *call)
{
    struct request request = rest_request(call);
    if (!arg(call, "username"))
        request.route.path = "/user";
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
        .route = {HTTP_GET, "/users/{username}"},
        .view = &view_user,
        .start = get_user,
    },
    {
        .name = "search_users",
        .summary = "Find users by login or full name.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_query),
        .route = {HTTP_GET, "/users/search", {.rows_key = "data"}},
        .reply = REPLY_PAGED,
        .view = &view_user,
    },
    {
        .name = "list_orgs",
        .summary = "List the organisations that you belong to.",
        .scope = SCOPE_FORGE,
        .route = {HTTP_GET, "/user/orgs"},
        .reply = REPLY_PAGED,
        .view = &view_organization,
    },
    {
        .name = "get_org",
        .summary = "Read an organisation's profile.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .route = {HTTP_GET, "/orgs/{org}"},
        .view = &view_organization,
    },
    {
        .name = "list_org_members",
        .summary = "List an organisation's members; only the public ones unless you are a member.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .route = {HTTP_GET, "/orgs/{org}/members"},
        .reply = REPLY_PAGED,
        .view = &view_user,
    },
};

const struct tool_group tools_people = TOOL_GROUP("people", tools);
