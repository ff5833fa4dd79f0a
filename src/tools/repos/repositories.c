#include "engine/rest.h"
#include "ops/access.h"
#include "ops/params.h"
#include "ops/users.h"
#include "tools/catalog.h"
#include "tools/repos/adapted.h"

/* The rest of a webhook's address is often its secret. */
static struct str convert_host(struct str text, struct buf *scratch)
{
    struct arena arena = {0};
    struct url url;
    if (url_parse(&arena, text, &url))
        buf_add_cstr(scratch, url.host);
    arena_free(&arena);
    return buf_str(scratch);
}

static const struct view view_permissions = VIEW({"admin"}, {"push"}, {"pull"});
static const struct view view_repository =
    VIEW({"full_name", FIELD_ID}, {"description", FIELD_BRIEF}, {"private", FIELD_BRIEF}, {"fork", FIELD_BRIEF},
         {"archived", FIELD_BRIEF}, {"language", FIELD_BRIEF}, {"default_branch", FIELD_BRIEF},
         {"updated_at", FIELD_BRIEF}, {"parent.full_name"}, {"empty"}, {"mirror"}, {"template"}, {"size"}, {"html_url"},
         {"clone_url"}, {"ssh_url"}, {"website"}, {"topics"}, {"stars_count"}, {"forks_count"},
         {"open_issues_count", FIELD_ZERO}, {"open_pr_counter", FIELD_ZERO}, {"release_counter"},
         {"permissions", .view = &view_permissions}, {"has_issues", FIELD_ZERO}, {"has_pull_requests", FIELD_ZERO},
         {"has_wiki", FIELD_ZERO}, {"has_actions", FIELD_ZERO}, {"default_merge_style"}, {"created_at"});
static const struct view view_fork = VIEW({"full_name", FIELD_ID}, {"html_url", FIELD_ID}, {"clone_url", FIELD_ID});
static const struct view view_webhook =
    VIEW({"id", FIELD_ID}, {"type", FIELD_BRIEF}, {"config.url", FIELD_BRIEF, "host", .convert = convert_host},
         {"events", FIELD_BRIEF}, {"active", FIELD_BRIEF | FIELD_ZERO});

static struct next get_repository(struct call *call)
{
    return forge_is_native(call->forge) ? rest_run(call) : adapted_get_repository(call);
}

static struct next list_repositories(struct call *call)
{
    if (!forge_is_native(call->forge))
        return adapted_list_repositories(call);
    struct listing listing = rest_listing(call);
    if (!arg(call, "username"))
        listing.request.route.path = "/user/repos";
    return rest_list(call, &listing);
}

static struct next fork_repository(struct call *call)
{
    call_check_new_repository(call, arg_cstr(call, arg(call, "name") ? "name" : "repo"));
    return then(rest_run);
}

static const struct param param_username = {"username", .description = "User or organisation",
                                            .check = check_user_name};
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
        .route = {HTTP_GET, "/users/{username}/repos"},
        .reply = REPLY_PAGED,
        .view = &view_repository,
        .repository_field = "full_name",
        .start = list_repositories,
        .any_forge = true,
    },
    {
        .name = "search_repositories",
        .summary = "Find repositories across the forge by name or description.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_query),
        .route = {HTTP_GET, "/repos/search?includeDesc=true", {.rows_key = "data"}},
        .reply = REPLY_PAGED,
        .view = &view_repository,
        .repository_field = "full_name",
    },
    {
        .name = "get_repository",
        .summary = "Read a repository's default branch, URLs, counts, features and your permissions.",
        .listed = true,
        .route = {HTTP_GET, "~"},
        .view = &view_repository,
        .start = get_repository,
        .any_forge = true,
    },
    {
        .name = "list_webhooks",
        .summary = "List a repository's webhooks: the host that each calls and its events, never its URL or secret.",
        .route = {HTTP_GET, "~/hooks"},
        .reply = REPLY_PAGED,
        .view = &view_webhook,
    },
    {
        .name = "fork_repository",
        .summary = "Fork a repository into your account or an organisation.",
        .effect = EFFECT_WRITE,
        .optional = PARAMS(&param_organization, &param_name),
        .route = {HTTP_POST, "~/forks"},
        .view = &view_fork,
        .start = fork_repository,
    },
};

const struct tool_group tools_repositories = TOOL_GROUP("repos", tools);
