#include "forge/gitea/gitea.h"

/* head.ref becomes refs/pull/N/head once the branch is deleted; head.label stays. */
static const struct view view_pull =
    VIEW({"number", FIELD_ID}, {"title", FIELD_BRIEF}, {"state", FIELD_BRIEF}, {"draft", FIELD_BRIEF},
         {"merged", FIELD_BRIEF}, {"user.login", FIELD_BRIEF}, {"head.label", FIELD_BRIEF}, {"base.label", FIELD_BRIEF},
         {"labels.name", FIELD_BRIEF}, {"updated_at", FIELD_BRIEF}, {"head.sha", .as = "head_sha"},
         {"head.repo.full_name", .as = "head_repo"}, {"merge_base"}, {"mergeable", FIELD_ZERO}, {"body"},
         {"assignees.login"}, {"requested_reviewers.login"}, {"requested_reviewers_teams.name"}, {"milestone.title"},
         {"comments"}, {"review_comments"}, {"additions"}, {"deletions"}, {"changed_files"}, {"allow_maintainer_edit"},
         {"is_locked"}, {"merge_commit_sha"}, {"merged_by.login"}, {"merged_at", FIELD_TIME}, {"created_at"},
         {"closed_at", FIELD_TIME}, {"due_date", FIELD_TIME}, {"html_url"}, {"head.ref", FIELD_INTERNAL, "head_ref"});
static const struct view view_pull_written =
    VIEW({"number", FIELD_ID}, {"html_url", FIELD_ID}, {"title"}, {"body"}, {"state"}, {"draft"}, {"base.label"},
         {"labels.name"}, {"assignees.login"}, {"milestone.title"}, {"due_date", FIELD_TIME}, {"allow_maintainer_edit"},
         {"requested_reviewers.login"}, {"requested_reviewers_teams.name"});

static struct str convert_file_status(struct str text, struct buf *scratch)
{
    (void)scratch;
    return str_is(text, "changed") ? STR("modified") : text;
}

static const struct view view_changed_file = VIEW({"filename", FIELD_ID}, {"previous_filename", FIELD_BRIEF},
                                                  {"status", FIELD_BRIEF, .convert = convert_file_status},
                                                  {"additions", FIELD_BRIEF}, {"deletions", FIELD_BRIEF});
static const struct view view_review =
    VIEW({"id", FIELD_ID}, {"user.login", FIELD_BRIEF}, {"team.name", FIELD_BRIEF}, {"state", FIELD_BRIEF},
         {"body", FIELD_BRIEF}, {"comments_count", FIELD_BRIEF}, {"stale", FIELD_BRIEF}, {"dismissed", FIELD_BRIEF},
         {"submitted_at", FIELD_BRIEF | FIELD_TIME}, {"commit_id"}, {"official"}, {"html_url"});
static const struct view view_review_comment =
    VIEW({"id", FIELD_ID}, {"pull_request_review_id", FIELD_BRIEF}, {"user.login", FIELD_BRIEF}, {"path", FIELD_BRIEF},
         {"position", FIELD_BRIEF}, {"original_position", FIELD_BRIEF}, {"body", FIELD_BRIEF},
         {"resolver.login", FIELD_BRIEF}, {"created_at", FIELD_BRIEF}, {"commit_id"}, {"diff_hunk"}, {"updated_at"},
         {"html_url"});
static const struct view view_submitted = VIEW({"id", FIELD_ID}, {"state", FIELD_ID}, {"comments_count", FIELD_ID},
                                               {"stale", FIELD_ID}, {"html_url", FIELD_ID});
static const struct view view_pull_head =
    VIEW({"number"}, {"head.label", .as = "head"}, {"head.repo.full_name", .as = "head_repo"});

/* The list knows no state "merged", and takes it for "all". */
static const char *encode_pull_filters(struct arena *arena, struct json *query, struct json *body)
{
    (void)body;
    if (str_is(json_get_str(query, "state"), "merged"))
        row_set(arena, query, "state", "closed");
    return NULL;
}

/* A note is anything said on a pull request: its kind (comment, review or inline), id, user, body and created_at.
 * A review has state (APPROVED, REQUEST_CHANGES, COMMENT, DISMISSED), stale or commit_id, dismissed and comments_count.
 * An inline note has path, line or old_line or outdated, resolved (a flag, or "unknown"), and thread where the forge
 * has threads. */
const struct view gitea_view_comment_note = VIEW({"id"}, {"user.login"}, {"body"}, {"created_at"});
static const struct view view_review_note = VIEW({"id"}, {"user.login"}, {"state"}, {"body"}, {"stale"}, {"dismissed"},
                                                 {"comments_count"}, {"submitted_at", .as = "created_at"});
static const struct view view_inline_note =
    VIEW({"id"}, {"user.login"}, {"body"}, {"created_at"}, {"path"}, {"position", .as = "line"},
         {"original_position", .as = "old_line"}, {"resolver.login"});

void gitea_adapt_comment_note(struct arena *arena, struct json *row, struct json *out)
{
    row_set(arena, row, "kind", "comment");
    json_append(out, row);
}

static void adapt_review(struct arena *arena, struct json *row, struct json *out)
{
    /* The list also holds requests for a review, and the reader's own unsent one. */
    if (words_contain(WORDS("REQUEST_REVIEW", "PENDING"), json_get_str(row, "state").data))
        return;
    row_set(arena, row, "kind", "review");
    json_append(out, row);
}

static void adapt_inline(struct arena *arena, struct json *row, struct json *out)
{
    row_set(arena, row, "kind", "inline");
    if (json_get(row, "resolver"))
        json_set(row, "resolved", json_new_bool(arena, true));
    json_remove(row, "resolver");
    json_append(out, row);
}

const struct endpoint gitea_pulls[] = {
    {ENDPOINT_PULLS, HTTP_GET, "~/pulls", &view_pull, LIST(), .encode = encode_pull_filters},
    /* GitLab adds from_fork in place of head_repo, and head_run: the last run that it knows of, which is `elsewhere` if
       in another repository, and `on_merge` if of a trial merge. */
    {ENDPOINT_PULL, HTTP_GET, "~/pulls/{index}", &view_pull},
    /* A closed pull request's head_sha goes on following its branch, but this ref stays. */
    {ENDPOINT_PULL_HEAD, HTTP_GET, "~/git/commits/refs%2Fpull%2F{index}%2Fhead?" BARE_COMMIT, &gitea_view_sha},
    /* Other forges narrow these two by {branch} or {owner_branch}. */
    {ENDPOINT_OPEN_PULL_HEADS, HTTP_GET, "~/pulls?state=open&sort=recentupdate", &view_pull_head, LIST()},
    {ENDPOINT_CLOSED_PULL_HEADS, HTTP_GET, "~/pulls?state=closed&sort=recentupdate", &view_pull_head, LIST()},
    {ENDPOINT_PULL_FILES, HTTP_GET, "~/pulls/{index}/files", &view_changed_file, LIST()},
    {ENDPOINT_PULL_COMMITS, HTTP_GET, "~/pulls/{index}/commits?verification=false&files=false", &gitea_view_commit_row,
     LIST()},
    {ENDPOINT_PULL_DIFF, HTTP_GET, "~/pulls/{index}.diff"},
    {ENDPOINT_CREATE_PULL, HTTP_POST, "~/pulls", &view_pull_written},
    {ENDPOINT_EDIT_PULL, HTTP_PATCH, "~/pulls/{index}"},
    {ENDPOINT_MERGE_PULL, HTTP_POST, "~/pulls/{index}/merge"},
    {ENDPOINT_REQUEST_REVIEWERS, HTTP_POST, "~/pulls/{index}/requested_reviewers"},
    {ENDPOINT_REVIEWS, HTTP_GET, "~/pulls/{index}/reviews", &view_review, LIST()},
    {ENDPOINT_REVIEW_COMMENTS, HTTP_GET, "~/pulls/{index}/reviews/{review_id}/comments", &view_review_comment,
     LIST(.unpaged = true)},
    {ENDPOINT_CREATE_REVIEW, HTTP_POST, "~/pulls/{index}/reviews", &view_submitted},
    {ENDPOINT_COMMENT_NOTES, HTTP_GET, "~/issues/{index}/comments", &gitea_view_comment_note, LIST(.unpaged = true),
     .adapt = gitea_adapt_comment_note},
    {ENDPOINT_REVIEW_NOTES, HTTP_GET, "~/pulls/{index}/reviews", &view_review_note, LIST(), .adapt = adapt_review},
    /* Inline notes come only review by review. */
    {ENDPOINT_INLINE_NOTES, .view = &view_inline_note, LIST()},
    {ENDPOINT_INLINE_NOTES_OF_REVIEW, HTTP_GET, "~/pulls/{index}/reviews/{review_id}/comments", &view_inline_note,
     LIST(.unpaged = true), .adapt = adapt_inline},
    {0},
};
