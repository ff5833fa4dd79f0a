#include "forge/gitea/gitea.h"

static const struct view view_user =
    VIEW({"login", FIELD_ID}, {"full_name", FIELD_BRIEF}, {"id"}, {"email"}, {"description"}, {"location"}, {"website"},
         {"is_admin"}, {"visibility"}, {"followers_count"}, {"created", FIELD_TIME}, {"html_url"});
static const struct view view_organization =
    VIEW({"name", FIELD_ID}, {"full_name", FIELD_BRIEF}, {"description", FIELD_BRIEF}, {"id"}, {"email"}, {"location"},
         {"website"}, {"visibility"});
static const struct view view_notification =
    VIEW({"id", FIELD_ID}, {"repository.full_name", FIELD_ID}, {"subject.type", FIELD_BRIEF, "type"},
         {"subject.title", FIELD_BRIEF, "title"}, {"subject.state", FIELD_BRIEF, "state"},
         {"subject.html_url", FIELD_BRIEF, "html_url"}, {"unread", FIELD_BRIEF}, {"pinned", FIELD_BRIEF},
         {"updated_at", FIELD_BRIEF});

const struct endpoint gitea_people[] = {
    {ENDPOINT_SELF, HTTP_GET, "/user", &view_user, .repository_field = NO_REPOSITORY},
    {ENDPOINT_USER, HTTP_GET, "/users/{username}", &view_user, .repository_field = NO_REPOSITORY},
    {ENDPOINT_SEARCH_USERS, HTTP_GET, "/users/search", &view_user, LIST("data"), .repository_field = NO_REPOSITORY},
    {ENDPOINT_MY_ORGS, HTTP_GET, "/user/orgs", &view_organization, LIST(), .repository_field = NO_REPOSITORY},
    {ENDPOINT_ORG, HTTP_GET, "/orgs/{org}", &view_organization, .repository_field = NO_REPOSITORY},
    {ENDPOINT_ORG_MEMBERS, HTTP_GET, "/orgs/{org}/members", &view_user, LIST(), .repository_field = NO_REPOSITORY},
    {ENDPOINT_NOTIFICATIONS, HTTP_GET, "/notifications?status-types={status}", &view_notification, LIST(),
     .repository_field = "repository"},
    {ENDPOINT_NOTIFICATION, HTTP_GET, "/notifications/threads/{id}", &view_notification,
     .repository_field = "repository"},
    {ENDPOINT_MARK_NOTIFICATION, HTTP_PATCH, "/notifications/threads/{id}", .repository_field = NO_REPOSITORY},
    {ENDPOINT_MARK_ALL_NOTIFICATIONS, HTTP_PUT, "/notifications", .repository_field = NO_REPOSITORY},
    {0},
};
