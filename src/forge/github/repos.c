#include "forge/dialect.h"
#include "forge/gitea/gitea.h"

static const struct view view_self = VIEW({"login"});
static const struct view view_permissions = VIEW({"admin"}, {"push"}, {"pull"});
/* Its open_issues_count includes pull requests, so it is not the model's. */
#define REPOSITORY_FIELDS                                                                                              \
    {"full_name"}, {"description"}, {"private"}, {"fork"}, {"archived"}, {"language"}, {"default_branch"},             \
        {"updated_at"}, {"is_template", .as = "template"}, {"size"}, {"html_url"}, {"clone_url"}, {"ssh_url"},         \
        {"homepage", .as = "website"}, {"topics"}, {"stargazers_count", .as = "stars_count"}, {"forks_count"},         \
        {"permissions", .view = &view_permissions}, {"has_issues", FIELD_ZERO}, {"has_wiki", FIELD_ZERO},              \
    {                                                                                                                  \
        "created_at"                                                                                                   \
    }
static const struct view view_listed_repository = VIEW(REPOSITORY_FIELDS);
static const struct view view_repository = VIEW(REPOSITORY_FIELDS, {"parent.full_name"});
static const struct view view_label = VIEW({"id"}, {"name"}, {"color"}, {"description"});
static const struct view view_milestone = VIEW({"number", .as = "id"}, {"title", .as = "name"});

const struct endpoint github_repos[] = {
    {ENDPOINT_SELF, HTTP_GET, "/user", &view_self},
    {ENDPOINT_REPOSITORY, HTTP_GET, "~", &view_repository},
    {ENDPOINT_MY_REPOSITORIES, HTTP_GET, "/user/repos", &view_listed_repository, LIST()},
    {ENDPOINT_OWNED_REPOSITORIES, HTTP_GET, "/user/repos?affiliation=owner", &view_listed_repository, LIST()},
    {ENDPOINT_GROUP_REPOSITORIES, HTTP_GET, "/orgs/{username}/repos?sort=full_name", &view_listed_repository, LIST()},
    {ENDPOINT_USER_REPOSITORIES, HTTP_GET, "/users/{username}/repos", &view_listed_repository, LIST()},
    /* The page is one of the commit's files. */
    {ENDPOINT_RESOLVE_REF, HTTP_GET, "~/commits/{ref}?per_page=1", &gitea_view_sha},
    {ENDPOINT_LABELS, HTTP_GET, "~/labels", &view_label, LIST()},
    {ENDPOINT_MILESTONE_NAMES, HTTP_GET, "~/milestones?state=all", &view_milestone, LIST()},
    {0},
};
