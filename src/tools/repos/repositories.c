#include "engine/policy.h"
#include "engine/rest.h"
#include "ops/access.h"
#include "ops/params.h"
#include "ops/users.h"
#include "tools/catalog.h"

struct owner_search {
    struct outcome as_group;
    struct response self;
};

static struct next list_from(struct call *call, enum endpoint_id endpoint)
{
    struct listing listing = rest_listing(call);
    listing.request.endpoint = endpoint;
    return rest_list(call, &listing);
}

static struct next list_of_group(struct call *call)
{
    return list_from(call, ENDPOINT_GROUP_REPOSITORIES);
}

static struct next list_of_user(struct call *call)
{
    const struct response *self = &STATE_OF(call, struct owner_search)->self;
    if (self->outcome.retryable)
        return call_fail_with(call, &self->outcome);
    bool is_self = str_equal_nocase(json_get_str(self->json, "login"), arg_str(call, "username"));
    return list_from(call, is_self ? ENDPOINT_OWNED_REPOSITORIES : ENDPOINT_USER_REPOSITORIES);
}

static struct next try_as_user(struct call *call)
{
    struct owner_search *search = STATE_OF(call, struct owner_search);
    if (search->as_group.status != HTTP_STATUS_NOT_FOUND)
        return search->as_group.error ? call_fail_with(call, &search->as_group) : done();
    if (forge_endpoint(call->forge, ENDPOINT_OWNED_REPOSITORIES) && policy_token(call))
        call_fetch(call, &(struct request){ENDPOINT_SELF, .optional = true}, &search->self);
    return then(list_of_user);
}

static struct next list_repositories(struct call *call)
{
    if (!arg(call, "username"))
        return rest_run(call);
    if (!forge_endpoint(call->forge, ENDPOINT_GROUP_REPOSITORIES))
        return list_from(call, ENDPOINT_USER_REPOSITORIES);
    call_spawn(call, list_of_group, NULL, &CALL_STATE(call, struct owner_search)->as_group);
    return then(try_as_user);
}

static struct next fork_repository(struct call *call)
{
    call_check_new_repository(call, arg_cstr(call, arg(call, "name") ? "name" : "repo"));
    return then(rest_run);
}

static const struct param param_username = {"username", .description = "User or organisation", .check = check_user_name,
                                            .local = true};
static const struct param param_organization = {"organization", .description = "Default: your own account",
                                                .check = check_forge_name};
static const struct param param_name = {"name", .description = "The fork's name", .check = check_forge_name};

static const struct tool tools[] = {
    {
        .name = "list_repositories",
        .summary = "List the repositories that you own or work on, or those of a user or organisation.",
        .scope = SCOPE_FORGE,
        .listed = true,
        .optional = PARAMS(&param_username),
        .endpoint = ENDPOINT_MY_REPOSITORIES,
        .start = list_repositories,
    },
    {
        .name = "search_repositories",
        .summary = "Find repositories across the forge by name or description.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_query),
        .endpoint = ENDPOINT_SEARCH_REPOSITORIES,
    },
    {
        .name = "get_repository",
        .summary = "Read a repository's default branch, URLs, counts, features and your permissions.",
        .listed = true,
        .endpoint = ENDPOINT_REPOSITORY,

    },
    {
        .name = "list_webhooks",
        .summary = "List a repository's webhooks: the host that each calls and its events, never its URL or secret.",
        .endpoint = ENDPOINT_WEBHOOKS,
    },
    {
        .name = "fork_repository",
        .summary = "Fork a repository into your account or an organisation.",
        .effect = EFFECT_WRITE,
        .optional = PARAMS(&param_organization, &param_name),
        .endpoint = ENDPOINT_CREATE_FORK,
        .start = fork_repository,
    },
};

const struct tool_group tools_repositories = TOOL_GROUP("repos", tools);
