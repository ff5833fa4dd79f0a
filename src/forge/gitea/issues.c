#include "forge/gitea/gitea.h"

/* Only a pull request has this member. */
static const struct view view_pull = VIEW({"merged", FIELD_ZERO}, {"draft"});
#define ISSUE_FIELDS                                                                                                   \
    {"number", FIELD_ID}, {"title", FIELD_BRIEF}, {"state", FIELD_BRIEF}, {"user.login", FIELD_BRIEF},                 \
        {"labels.name", FIELD_BRIEF}, {"assignees.login", FIELD_BRIEF}, {"comments", FIELD_BRIEF},                     \
        {"updated_at", FIELD_BRIEF}, {"pull_request", FIELD_BRIEF, .view = &view_pull}, {"milestone.title"}, {"body"}, \
        {"html_url"}, {"is_locked"}, {"created_at"}, {"closed_at", FIELD_TIME},                                        \
    {                                                                                                                  \
        "due_date", FIELD_TIME                                                                                         \
    }
static const struct view view_issue = VIEW(ISSUE_FIELDS, {"assets.browser_download_url"});
static const struct view view_file = VIEW({"name"}, {"size", FIELD_ZERO}, {"browser_download_url", .as = "url"});
static const struct view view_issue_with_files =
    VIEW(ISSUE_FIELDS, {"assets", .as = "attachments", .view = &view_file});
static const struct view view_found_issue =
    VIEW({"repository.full_name", FIELD_ID}, ISSUE_FIELDS, {"assets.browser_download_url"});
static const struct view view_written_issue =
    VIEW({"number", FIELD_ID}, {"state", FIELD_ID}, {"html_url", FIELD_ID}, {"title"}, {"labels.name"},
         {"assignees.login"}, {"milestone.title"}, {"due_date", FIELD_TIME});
static const struct view view_label_name = VIEW({"id"}, {"name"});
static const struct view view_issue_ids =
    VIEW({"labels", .view = &view_label_name}, {"assignees.login"}, {"milestone.id"}, {"state"});
static const struct view view_comment =
    VIEW({"id", FIELD_ID}, {"user.login", FIELD_BRIEF}, {"body", FIELD_BRIEF}, {"created_at", FIELD_BRIEF},
         {"assets.browser_download_url", FIELD_BRIEF}, {"updated_at"}, {"html_url"});
static const struct view view_comment_with_files =
    VIEW({"id"}, {"user.login"}, {"body"}, {"created_at"}, {"assets", .as = "attachments", .view = &view_file});
static const struct view view_reaction = VIEW({"user.login", FIELD_ID}, {"content", FIELD_ID}, {"created_at"});

/* Forgejo 15 puts "refs/heads/" before a template's ref even when it has none. */
static struct str template_ref(struct str ref, struct buf *scratch)
{
    (void)scratch;
    return str_is(ref, "refs/heads/") ? STR("") : ref;
}

static const struct view view_template =
    VIEW({"file_name", FIELD_ID}, {"name", FIELD_BRIEF}, {"about", FIELD_BRIEF}, {"title", FIELD_BRIEF, "title_prefix"},
         {"labels", FIELD_BRIEF}, {"assignees", FIELD_BRIEF}, {"ref", FIELD_BRIEF, .convert = template_ref},
         {"content", FIELD_BRIEF}, {"body", FIELD_BRIEF, "form"});
static const struct view view_local_time = VIEW({"updated_at"});
static const struct view view_written_comment = VIEW({"id", FIELD_ID}, {"html_url", FIELD_ID});
static const struct view view_dependency =
    VIEW({"repository.full_name", FIELD_ID}, {"number", FIELD_ID}, {"title", FIELD_BRIEF}, {"state", FIELD_BRIEF},
         {"user.login", FIELD_BRIEF});

/* A blocker that the caller may not read comes without a number, and is called open even when it is closed. */
static void adapt_dependency(struct arena *arena, struct json *row)
{
    if (!json_get(row, "number")) {
        row_set(arena, row, "title", "An issue that you may not read");
        row_set(arena, row, "state", "unknown");
    }
}

static const struct view view_time = VIEW({"id", FIELD_ID}, {"issue.number", FIELD_ID}, {"time", FIELD_ID},
                                          {"user_name", FIELD_BRIEF}, {"created", FIELD_BRIEF});
static const struct view view_login = VIEW({"login"});

const struct endpoint gitea_issues[] = {
    {ENDPOINT_ISSUES, HTTP_GET, "~/issues?assigned_by={assignee}&q={q}", &view_issue, LIST()},
    {ENDPOINT_SEARCH_ISSUES, HTTP_GET, "/repos/issues/search?q={q}", &view_found_issue, LIST(),
     .repository_field = "repository"},
    {ENDPOINT_SEARCH_BY_LABEL, HTTP_GET, "/repos/issues/search?state=all&labels={label}", &view_found_issue, LIST(),
     .repository_field = NO_REPOSITORY},
    {ENDPOINT_ISSUE, HTTP_GET, "~/issues/{index}", &view_issue},
    {ENDPOINT_CREATE_ISSUE, HTTP_POST, "~/issues", &view_written_issue},
    {ENDPOINT_EDIT_ISSUE, HTTP_PATCH, "~/issues/{index}", &view_written_issue},
    /* The same two routes, for those who need the ids of the labels and the milestone. */
    {ENDPOINT_ISSUE_IDS, HTTP_GET, "~/issues/{index}", &view_issue_ids},
    {ENDPOINT_EDIT_ISSUE_IDS, HTTP_PATCH, "~/issues/{index}", &view_issue_ids},
    {ENDPOINT_ASSIGNEES, HTTP_GET, "~/assignees", &view_login, LIST(.unpaged = true), .is_metadata = true},
    {ENDPOINT_ADD_ISSUE_LABELS, HTTP_POST, "~/issues/{index}/labels", &view_label_name, LIST()},
    {ENDPOINT_SET_ISSUE_LABELS, HTTP_PUT, "~/issues/{index}/labels", &view_label_name, LIST()},
    {ENDPOINT_REMOVE_ISSUE_LABEL, HTTP_DELETE, "~/issues/{index}/labels/{id}"},
    {ENDPOINT_COMMENTS, HTTP_GET, "~/issues/{index}/comments", &view_comment, LIST(.unpaged = true)},
    {ENDPOINT_COMMENT, HTTP_GET, "~/issues/comments/{id}", &view_comment, .may_be_empty = true},
    {ENDPOINT_CREATE_COMMENT, HTTP_POST, "~/issues/{index}/comments", &view_written_comment},
    {ENDPOINT_EDIT_COMMENT, HTTP_PATCH, "~/issues/comments/{id}", &view_written_comment},
    {ENDPOINT_DELETE_COMMENT, HTTP_DELETE, "~/issues/comments/{id}"},
    {ENDPOINT_DEPENDENCIES, HTTP_GET, "~/issues/{index}/dependencies", &view_dependency, LIST(),
     .adapt = adapt_dependency, .repository_field = "repository"},
    {ENDPOINT_ADD_DEPENDENCY, HTTP_POST, "~/issues/{index}/dependencies"},
    {ENDPOINT_REMOVE_DEPENDENCY, HTTP_DELETE, "~/issues/{index}/dependencies"},
    {ENDPOINT_BLOCKS, HTTP_GET, "~/issues/{index}/blocks", &view_dependency, LIST(), .repository_field = "repository"},
    /* The same two routes as ENDPOINT_ISSUE and ENDPOINT_COMMENTS, with each attachment's name and size. */
    {ENDPOINT_ISSUE_WITH_FILES, HTTP_GET, "~/issues/{index}", &view_issue_with_files},
    {ENDPOINT_COMMENTS_WITH_FILES, HTTP_GET, "~/issues/{index}/comments", &view_comment_with_files,
     LIST(.unpaged = true)},
    /* Its total is only the length of the page, and rows are dropped after paging, so it is best read whole. The
     * versions that were seen give all of it when no page is named; that is not relied on for later ones. */
    {ENDPOINT_TIMELINE, HTTP_GET, "~/issues/{index}/timeline", &gitea_view_event, LIST(.unpaged = true),
     .until = {1, 26}, .expand = gitea_expand_event},
    {ENDPOINT_TIMELINE, HTTP_GET, "~/issues/{index}/timeline", &gitea_view_event, LIST(.ignore_total = true),
     .since = {1, 26}, .expand = gitea_expand_event},
    /* No route names the server's time zone, but every time in a reply has its offset. */
    {ENDPOINT_LOCAL_TIME, HTTP_GET, "~", &view_local_time, .is_metadata = true},
    {ENDPOINT_ISSUE_TEMPLATES, HTTP_GET, "~/issue_templates", &view_template, LIST(.unpaged = true)},
    {ENDPOINT_REACTIONS, HTTP_GET, "~/issues/{index}/reactions", &view_reaction, LIST(), .is_metadata = true},
    {ENDPOINT_ADD_REACTION, HTTP_POST, "~/issues/{index}/reactions", &view_reaction},
    {ENDPOINT_REMOVE_REACTION, HTTP_DELETE, "~/issues/{index}/reactions"},
    {ENDPOINT_COMMENT_REACTIONS, HTTP_GET, "~/issues/comments/{comment_id}/reactions", &view_reaction,
     LIST(.unpaged = true), .is_metadata = true},
    {ENDPOINT_ADD_COMMENT_REACTION, HTTP_POST, "~/issues/comments/{comment_id}/reactions", &view_reaction},
    {ENDPOINT_REMOVE_COMMENT_REACTION, HTTP_DELETE, "~/issues/comments/{comment_id}/reactions"},
    {ENDPOINT_SUBSCRIBE, HTTP_PUT, "~/issues/{index}/subscriptions/{user}"},
    {ENDPOINT_UNSUBSCRIBE, HTTP_DELETE, "~/issues/{index}/subscriptions/{user}"},
    {ENDPOINT_WATCH, HTTP_PUT, "~/subscription"},
    {ENDPOINT_UNWATCH, HTTP_DELETE, "~/subscription"},
    {ENDPOINT_TIMES, HTTP_GET, "~/times", &view_time, LIST()},
    {ENDPOINT_ISSUE_TIMES, HTTP_GET, "~/issues/{index}/times", &view_time, LIST()},
    {ENDPOINT_ADD_TIME, HTTP_POST, "~/issues/{index}/times", &view_time},
    {0},
};
