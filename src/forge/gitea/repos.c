#include "forge/gitea/gitea.h"

static const struct view view_version = VIEW({"version"});
static const struct view view_settings = VIEW({"max_response_items"});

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
static const struct view view_repository = VIEW(
    {"full_name", FIELD_ID}, {"description", FIELD_BRIEF}, {"private", FIELD_BRIEF}, {"fork", FIELD_BRIEF},
    {"archived", FIELD_BRIEF}, {"language", FIELD_BRIEF}, {"default_branch", FIELD_BRIEF}, {"updated_at", FIELD_BRIEF},
    {"parent.full_name"}, {"empty"}, {"mirror"}, {"template"}, {"size"}, {"html_url"}, {"clone_url"}, {"ssh_url"},
    {"website"}, {"topics"}, {"stars_count"}, {"forks_count"}, {"open_issues_count", FIELD_ZERO},
    {"open_pr_counter", FIELD_ZERO}, {"release_counter"}, {"permissions", .view = &view_permissions},
    {"has_issues", FIELD_ZERO}, {"has_pull_requests", FIELD_ZERO}, {"has_wiki", FIELD_ZERO},
    {"has_actions", FIELD_ZERO}, {"default_merge_style"}, {"created_at"}, {"internal", FIELD_INTERNAL},
    {"owner.visibility", FIELD_INTERNAL, "owner_visibility"}, {"external_wiki.external_wiki_url"},
    {"external_tracker.external_tracker_url"}, {"has_releases", FIELD_ZERO}, {"has_code", FIELD_ZERO | FIELD_INTERNAL});
static const struct view view_fork = VIEW({"full_name", FIELD_ID}, {"html_url", FIELD_ID}, {"clone_url", FIELD_ID});
static const struct view view_webhook =
    VIEW({"id", FIELD_ID}, {"type", FIELD_BRIEF}, {"config.url", FIELD_BRIEF, "host", .convert = convert_host},
         {"events", FIELD_BRIEF}, {"active", FIELD_BRIEF | FIELD_ZERO});
static const struct view view_written_repository =
    VIEW({"full_name", FIELD_ID}, {"html_url", FIELD_ID}, {"private", FIELD_ID | FIELD_ZERO}, {"description"},
         {"website"}, {"default_branch"}, {"archived"}, {"has_issues"}, {"has_wiki"});

static const struct view view_collaborator = VIEW({"login", FIELD_ID}, {"full_name", FIELD_BRIEF});
static const struct view view_team_access = VIEW({"id"}, {"permission"}, {"units_map"});
static const struct view view_permission = VIEW({"permission"});
static const struct view view_package =
    VIEW({"name", FIELD_ID}, {"version", FIELD_ID}, {"type", FIELD_BRIEF}, {"repository.full_name", FIELD_BRIEF},
         {"created_at", FIELD_BRIEF}, {"creator.login"}, {"html_url"});
#define SETTING(name)                                                                                                  \
    {                                                                                                                  \
        name, FIELD_BRIEF                                                                                              \
    }
static const struct view view_protection =
    VIEW({"rule_name", FIELD_ID}, SETTING("priority"), {"enable_push", FIELD_BRIEF | FIELD_ZERO},
         SETTING("enable_push_whitelist"), SETTING("push_whitelist_usernames"), SETTING("push_whitelist_teams"),
         SETTING("push_whitelist_deploy_keys"), SETTING("enable_force_push"), SETTING("enable_force_push_allowlist"),
         SETTING("force_push_allowlist_usernames"), SETTING("force_push_allowlist_teams"),
         SETTING("force_push_allowlist_deploy_keys"), SETTING("enable_merge_whitelist"),
         SETTING("merge_whitelist_usernames"), SETTING("merge_whitelist_teams"),
         {"enable_status_check", FIELD_BRIEF | FIELD_ZERO}, SETTING("status_check_contexts"),
         SETTING("required_approvals"), SETTING("enable_approvals_whitelist"), SETTING("approvals_whitelist_username"),
         SETTING("approvals_whitelist_teams"), SETTING("block_on_rejected_reviews"),
         SETTING("block_on_official_review_requests"), SETTING("block_on_outdated_branch"),
         SETTING("dismiss_stale_approvals"), SETTING("ignore_stale_approvals"), SETTING("require_signed_commits"),
         SETTING("protected_file_patterns"), SETTING("unprotected_file_patterns"), SETTING("apply_to_admins"),
         SETTING("block_admin_merge_override"));

const struct endpoint gitea_repos[] = {
    {ENDPOINT_VERSION, HTTP_GET, "/version", &view_version, .repository_field = NO_REPOSITORY},
    /* Gitea answers this with a 404, which is how it is told from a Forgejo whose version has no suffix. */
    {ENDPOINT_FORGEJO_VERSION, HTTP_GET, "^/api/forgejo/v1/version", &view_version, .repository_field = NO_REPOSITORY},
    {ENDPOINT_API_SETTINGS, HTTP_GET, "/settings/api", &view_settings, .repository_field = NO_REPOSITORY},
    /* This is asked only to see whether the token has the scope read:user. */
    {ENDPOINT_USER_SCOPE, HTTP_GET, "/user/settings", .repository_field = NO_REPOSITORY},
    {ENDPOINT_REPOSITORY, HTTP_GET, "~", &view_repository, .is_metadata = true},
    {ENDPOINT_MY_REPOSITORIES, HTTP_GET, "/user/repos", &view_repository, LIST(), .repository_field = "full_name"},
    {ENDPOINT_USER_REPOSITORIES, HTTP_GET, "/users/{username}/repos", &view_repository, LIST(),
     .repository_field = "full_name"},
    /* For forges where the row above serves no organisations, or only public repositories. */
    {ENDPOINT_GROUP_REPOSITORIES, .view = &view_repository, LIST(), .repository_field = "full_name"},
    {ENDPOINT_OWNED_REPOSITORIES, .view = &view_repository, LIST(), .repository_field = "full_name"},
    {ENDPOINT_SEARCH_REPOSITORIES, HTTP_GET, "/repos/search?includeDesc=true", &view_repository, LIST("data"),
     .repository_field = "full_name"},
    /* These three list repositories for a token without the scope read:user. The last finds similar owners too. */
    {ENDPOINT_PRIVATE_REPOSITORIES, HTTP_GET, "/repos/search?is_private=true&sort=id", &view_repository, LIST("data"),
     .repository_field = "full_name"},
    {ENDPOINT_REPOSITORIES_OF_ID, HTTP_GET, "/repos/search?uid={user_id}&sort=id", &view_repository, LIST("data"),
     .repository_field = "full_name"},
    {ENDPOINT_REPOSITORIES_LIKE_OWNER, HTTP_GET, "/repos/search?q={prefix}&sort=id", &view_repository, LIST("data"),
     .repository_field = "full_name"},
    {ENDPOINT_FORKS, HTTP_GET, "~/forks", &view_repository, LIST(), .repository_field = "full_name",
     .is_metadata = true},
    {ENDPOINT_BRANCH_PROTECTIONS, HTTP_GET, "~/branch_protections", &view_protection, LIST(.unpaged = true),
     .is_metadata = true},
    {ENDPOINT_COLLABORATORS, HTTP_GET, "~/collaborators", &view_collaborator, LIST(), .is_metadata = true},
    /* Of a private repository, those who can be asked for a review are people who can read it. */
    {ENDPOINT_READERS, HTTP_GET, "~/reviewers", &view_collaborator, LIST(.unpaged = true), .is_metadata = true},
    {ENDPOINT_REPOSITORY_TEAMS, HTTP_GET, "~/teams", &view_team_access, LIST(.unpaged = true), .is_metadata = true},
    {ENDPOINT_PERMISSION, HTTP_GET, "~/collaborators/{username}/permission", &view_permission, .is_metadata = true},
    {ENDPOINT_PACKAGES, HTTP_GET, "/packages/{owner}", &view_package, LIST(), .repository_field = "repository"},
    {ENDPOINT_WEBHOOKS, HTTP_GET, "~/hooks", &view_webhook, LIST(), .is_metadata = true},
    {ENDPOINT_FORK_NAMES, HTTP_GET, "~/forks", &view_fork, LIST()},
    {ENDPOINT_CREATE_FORK, HTTP_POST, "~/forks", &view_fork},
    {ENDPOINT_CREATE_REPOSITORY, HTTP_POST, "/user/repos", &view_written_repository, .repository_field = NO_REPOSITORY},
    {ENDPOINT_CREATE_ORG_REPOSITORY, HTTP_POST, "/orgs/{organization}/repos", &view_written_repository,
     .repository_field = NO_REPOSITORY},
    {ENDPOINT_EDIT_REPOSITORY, HTTP_PATCH, "~", &view_written_repository},
    {ENDPOINT_DELETE_REPOSITORY, HTTP_DELETE, "~"},
    {0},
};
