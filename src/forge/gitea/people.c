#include "forge/gitea/gitea.h"

static const struct view view_user =
    VIEW({"login", FIELD_ID}, {"full_name", FIELD_BRIEF}, {"id"}, {"email"}, {"description"}, {"location"}, {"website"},
         {"is_admin"}, {"visibility"}, {"followers_count"}, {"created", FIELD_TIME}, {"html_url"});
static const struct view view_organization =
    VIEW({"name", FIELD_ID}, {"full_name", FIELD_BRIEF}, {"description", FIELD_BRIEF}, {"id"}, {"email"}, {"location"},
         {"website"}, {"visibility"});
static const struct view view_notification =
    VIEW({"id", FIELD_ID}, {"repository.full_name", FIELD_ID}, {"subject.type", FIELD_BRIEF, "type"},
         {"subject.url", FIELD_BRIEF, "number"}, {"subject.title", FIELD_BRIEF, "title"},
         {"subject.state", FIELD_BRIEF, "state"}, {"subject.html_url", FIELD_BRIEF, "html_url"},
         {"unread", FIELD_BRIEF}, {"pinned", FIELD_BRIEF}, {"updated_at", FIELD_BRIEF},
         {"subject.latest_comment_html_url", .as = "latest_comment_html_url"});
static const struct view view_author = VIEW({"user.login", .as = "login"});
static const struct view view_identity = VIEW({"preferred_username", .as = "login"}, {"sub", .as = "id"});
/* A team's "permission" is left out: it does not follow what the team may do in each unit. */
static const struct view view_team =
    VIEW({"id", FIELD_ID}, {"name", FIELD_ID}, {"description", FIELD_BRIEF}, {"includes_all_repositories", FIELD_BRIEF},
         {"units_map"}, {"can_create_org_repo"});
static const struct view view_subject =
    VIEW({"id"}, {"repository.full_name"}, {"number"}, {"title"}, {"user.login"}, {"pull_request.merged", FIELD_ZERO});

/* The number of an issue or pull request is given only as the end of its URL. Commits and repositories have none. */
static void adapt_notification(struct arena *arena, struct json *row)
{
    struct str rest = json_get_str(row, "number"), last = {0}, type = json_get_str(row, "type");
    int64_t number;
    while (rest.len > 0)
        last = str_cut(&rest, '/');
    json_remove(row, "number");
    if ((str_is(type, "Issue") || str_is(type, "Pull")) && str_to_int(last, &number))
        json_set(row, "number", json_new_int(arena, number));
}

const struct endpoint gitea_people[] = {
    {ENDPOINT_SELF, HTTP_GET, "/user", &view_user, .repository_field = NO_REPOSITORY},
    /* OpenID Connect's route, which asks for no scope and, except on Forgejo 16, takes personal tokens too. */
    {ENDPOINT_IDENTITY, HTTP_GET, "^/login/oauth/userinfo", &view_identity, .repository_field = NO_REPOSITORY},
    {ENDPOINT_OWN_ISSUE_AUTHORS, HTTP_GET, "/repos/issues/search?state=all&created=true", &view_author, LIST(),
     .is_metadata = true, .repository_field = NO_REPOSITORY},
    {ENDPOINT_USER, HTTP_GET, "/users/{username}", &view_user, .repository_field = NO_REPOSITORY},
    {ENDPOINT_SEARCH_USERS, HTTP_GET, "/users/search", &view_user, LIST("data"), .repository_field = NO_REPOSITORY},
    {ENDPOINT_MY_ORGS, HTTP_GET, "/user/orgs", &view_organization, LIST(), .repository_field = NO_REPOSITORY},
    {ENDPOINT_ORG, HTTP_GET, "/orgs/{org}", &view_organization, .repository_field = NO_REPOSITORY},
    {ENDPOINT_ORG_MEMBERS, HTTP_GET, "/orgs/{org}/members", &view_user, LIST(), .repository_field = NO_REPOSITORY},
    {ENDPOINT_TEAMS, HTTP_GET, "/orgs/{org}/teams", &view_team, LIST(), .repository_field = NO_REPOSITORY},
    {ENDPOINT_TEAM_MEMBERS, HTTP_GET, "/teams/{id}/members", &view_user, LIST(), .repository_field = NO_REPOSITORY},
    {ENDPOINT_INBOX, HTTP_GET,
     "/repos/issues/search?state=open&type={type}&owner={owner}&since={since}&review_requested={review_requested}&"
     "created={created}&assigned={assigned}&mentioned={mentioned}",
     &view_subject, LIST(), .repository_field = "repository", .is_metadata = true},
    {ENDPOINT_NOTIFICATIONS, HTTP_GET, "/notifications?status-types={status}", &view_notification, LIST(),
     .adapt = adapt_notification, .repository_field = "repository"},
    {ENDPOINT_REPOSITORY_NOTIFICATIONS, HTTP_GET, "~/notifications", &view_notification, LIST(),
     .adapt = adapt_notification, .repository_field = "repository"},
    {ENDPOINT_NOTIFICATION, HTTP_GET, "/notifications/threads/{id}", &view_notification,
     .repository_field = "repository"},
    {ENDPOINT_MARK_NOTIFICATION, HTTP_PATCH, "/notifications/threads/{id}", .repository_field = NO_REPOSITORY},
    {ENDPOINT_MARK_ALL_NOTIFICATIONS, HTTP_PUT, "/notifications", .repository_field = NO_REPOSITORY},
    {0},
};
