#include "forge/gitlab/gitlab.h"

enum { DEVELOPER_LEVEL = 30, MAINTAINER_LEVEL = 40 };

static const struct view view_user = VIEW({"username", .as = "login"});
static const struct view view_commit = VIEW({"id", .as = "sha"}, {"parent_ids", .as = "parents"});
static const struct view view_label = VIEW({"id"}, {"name"}, {"color"}, {"description"});
static const struct view view_milestone = VIEW({"id"}, {"title", .as = "name"});
#define REPOSITORY_FIELDS                                                                                              \
    {"path_with_namespace", .as = "full_name"}, {"description"}, {"visibility", .as = "private"}, {"archived"},        \
        {"forked_from_project.id", .as = "fork"}, {"forked_from_project.path_with_namespace", .as = "parent"},         \
        {"default_branch"}, {"last_activity_at", .as = "updated_at"}, {"empty_repo", .as = "empty"}, {"mirror"},       \
        {"web_url", .as = "html_url"}, {"http_url_to_repo", .as = "clone_url"}, {"ssh_url_to_repo", .as = "ssh_url"},  \
        {"topics"}, {"star_count", .as = "stars_count"}, {"forks_count"}, {"open_issues_count", FIELD_ZERO},           \
        {"issues_enabled", FIELD_ZERO, "has_issues"}, {"merge_requests_enabled", FIELD_ZERO, "has_pull_requests"},     \
        {"wiki_enabled", FIELD_ZERO, "has_wiki"}, {"jobs_enabled", FIELD_ZERO, "has_actions"},                         \
    {                                                                                                                  \
        "created_at"                                                                                                   \
    }
static const struct view view_listed_repository = VIEW(REPOSITORY_FIELDS);
static const struct view view_repository =
    VIEW(REPOSITORY_FIELDS, {"permissions.project_access.access_level", .as = "project_level"},
         {"permissions.group_access.access_level", .as = "group_level"});

static void adapt_repository(struct arena *arena, struct json *row)
{
    row_set_flag(arena, row, "private", json_get(row, "private") && !str_is(json_get_str(row, "private"), "public"));
    row_set_flag(arena, row, "fork", json_get(row, "fork") != NULL);
    int64_t level = MAX(json_get_int(row, "project_level"), json_get_int(row, "group_level"));
    struct json *permissions = json_new(arena, JSON_OBJECT);
    row_set_flag(arena, permissions, "admin", level >= MAINTAINER_LEVEL);
    row_set_flag(arena, permissions, "push", level >= DEVELOPER_LEVEL);
    /* The default branch is named only to those who may read the code. */
    row_set_flag(arena, permissions, "pull", json_get(row, "default_branch") != NULL);
    json_set(row, "permissions", permissions);
}

const struct endpoint gitlab_repos[] = {
    {ENDPOINT_SELF, HTTP_GET, "/user", &view_user},
    {ENDPOINT_REPOSITORY, HTTP_GET, "~", &view_repository, .adapt = adapt_repository},
    {ENDPOINT_MY_REPOSITORIES, HTTP_GET, "/projects?membership=true&order_by=id&sort=asc", &view_listed_repository,
     LIST(), .adapt = adapt_repository},
    {ENDPOINT_GROUP_REPOSITORIES, HTTP_GET,
     "/groups/{username}/projects?include_subgroups=true&with_shared=false&order_by=id&sort=asc",
     &view_listed_repository, LIST(), .adapt = adapt_repository},
    {ENDPOINT_USER_REPOSITORIES, HTTP_GET, "/users/{username}/projects?order_by=id&sort=asc", &view_listed_repository,
     LIST(), .adapt = adapt_repository},
    {ENDPOINT_RESOLVE_REF, HTTP_GET, "~/repository/commits/{ref}?stats=false", &view_commit},
    {ENDPOINT_LABELS, HTTP_GET, "~/labels", &view_label, LIST()},
    {ENDPOINT_MILESTONE_NAMES, HTTP_GET, "~/milestones?include_ancestors=true", &view_milestone, LIST()},
    {0},
};
