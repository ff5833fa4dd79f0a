#include "forge/gitea/gitea.h"

static const struct view view_label =
    VIEW({"id", FIELD_ID}, {"name", FIELD_ID}, {"color", FIELD_BRIEF}, {"description", FIELD_BRIEF},
         {"exclusive", FIELD_BRIEF}, {"is_archived", FIELD_BRIEF});
static const struct view view_milestone_name = VIEW({"id"}, {"title", .as = "name"}, {"due_on", FIELD_TIME});
static const struct view view_milestone =
    VIEW({"id", FIELD_ID}, {"title", FIELD_ID}, {"state", FIELD_ID}, {"open_issues", FIELD_BRIEF | FIELD_ZERO},
         {"closed_issues", FIELD_BRIEF | FIELD_ZERO}, {"due_on", FIELD_BRIEF | FIELD_TIME}, {"description"},
         {"created_at"}, {"updated_at", FIELD_TIME}, {"closed_at", FIELD_TIME});

/* Forgejo, and Gitea before 1.23, store "no due date" as the year 9999 and not as 1970. The start of its
 * last day is in that year in every time zone. */
static const char *encode_old_milestone(struct arena *arena, struct json *query, struct json *body)
{
    (void)query;
    if (str_starts(json_get_str(body, "due_on"), "1970-"))
        row_set(arena, body, "due_on", "9999-12-31T00:00:00Z");
    return NULL;
}

const struct endpoint gitea_labels[] = {
    {ENDPOINT_LABELS, HTTP_GET, "~/labels", &view_label, LIST(.whole_without_page = true), .is_metadata = true},
    {ENDPOINT_ORG_LABELS, HTTP_GET, "/orgs/{owner}/labels", &view_label, LIST(.whole_without_page = true),
     .repository_field = NO_REPOSITORY},
    {ENDPOINT_LABEL, HTTP_GET, "~/labels/{id}", &view_label, .is_metadata = true},
    {ENDPOINT_CREATE_LABEL, HTTP_POST, "~/labels", &view_label},
    {ENDPOINT_EDIT_LABEL, HTTP_PATCH, "~/labels/{id}", &view_label},
    {ENDPOINT_DELETE_LABEL, HTTP_DELETE, "~/labels/{id}"},
    {ENDPOINT_MILESTONES, HTTP_GET, "~/milestones", &view_milestone, LIST()},
    {ENDPOINT_MILESTONE_NAMES, HTTP_GET, "~/milestones?state=all", &view_milestone_name, LIST()},
    {ENDPOINT_MILESTONE, HTTP_GET, "~/milestones/{id}", &view_milestone},
    {ENDPOINT_CREATE_MILESTONE, HTTP_POST, "~/milestones", &view_milestone},
    {ENDPOINT_EDIT_MILESTONE, HTTP_PATCH, "~/milestones/{id}", &view_milestone, .until = {1, 23},
     .encode = encode_old_milestone},
    {ENDPOINT_EDIT_MILESTONE, HTTP_PATCH, "~/milestones/{id}", &view_milestone, .since = {1, 23}},
    {ENDPOINT_DELETE_MILESTONE, HTTP_DELETE, "~/milestones/{id}"},
    {0},
};
