#include "forge/gitea/gitea.h"

/* head.ref becomes refs/pull/N/head once the branch is deleted; head.label stays. An AGit pull request has no label.
 * ops/pull.h corrects head_sha, and ops/reviews.h requested_reviewers and review_comments. */
const struct view gitea_view_pull = VIEW(
    {"number", FIELD_ID}, {"title", FIELD_BRIEF}, {"state", FIELD_BRIEF}, {"draft", FIELD_BRIEF},
    {"merged", FIELD_BRIEF}, {"user.login", FIELD_BRIEF}, {"head.label", FIELD_BRIEF}, {"base.label", FIELD_BRIEF},
    {"labels.name", FIELD_BRIEF}, {"updated_at", FIELD_BRIEF}, {"head.sha", .as = "head_sha"},
    {"head.repo.full_name", .as = "head_repo"}, {"merge_base"}, {"mergeable", FIELD_ZERO}, {"body"},
    {"assignees.login"}, {"requested_reviewers.login"}, {"requested_reviewers_teams.name"}, {"milestone.title"},
    {"comments"}, {"review_comments"}, {"additions"}, {"deletions"}, {"changed_files"}, {"allow_maintainer_edit"},
    {"is_locked"}, {"merge_commit_sha"}, {"merged_by.login"}, {"merged_at", FIELD_TIME}, {"created_at"},
    {"closed_at", FIELD_TIME}, {"due_date", FIELD_TIME}, {"html_url"}, {"head.ref", FIELD_INTERNAL, "head_ref"},
    {"base.sha", FIELD_INTERNAL, "base_sha"}, {"base.repo.full_name", FIELD_INTERNAL, "base_repo"},
    {"base.repo.default_merge_style", FIELD_INTERNAL, "merge_style"},
    {"base.repo.archived", FIELD_INTERNAL, "archived"}, {"base.repo.permissions.admin", FIELD_INTERNAL, "is_admin"});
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
         {"submitted_at", FIELD_BRIEF | FIELD_TIME}, {"commit_id"}, {"official"}, {"html_url"},
         {"updated_at", FIELD_INTERNAL});
static const struct view view_review_comment =
    VIEW({"id", FIELD_ID}, {"pull_request_review_id", FIELD_BRIEF}, {"user.login", FIELD_BRIEF}, {"path", FIELD_BRIEF},
         {"position", FIELD_BRIEF}, {"original_position", FIELD_BRIEF}, {"body", FIELD_BRIEF},
         {"resolver.login", FIELD_BRIEF}, {"created_at", FIELD_BRIEF}, {"commit_id"}, {"diff_hunk"}, {"updated_at"},
         {"html_url"});
static const struct view view_submitted = VIEW({"id", FIELD_ID}, {"state", FIELD_ID}, {"comments_count", FIELD_ID},
                                               {"stale", FIELD_ID}, {"html_url", FIELD_ID});
static const struct view view_pull_head = VIEW({"number"}, {"head.label", .as = "head"}, {"head.sha", .as = "head_sha"},
                                               {"head.repo.full_name", .as = "head_repo"});
const struct view gitea_view_posted = VIEW({"id", FIELD_ID});
static const struct view view_dismissed =
    VIEW({"id", FIELD_ID}, {"user.login", FIELD_ID}, {"state", FIELD_ID}, {"dismissed", FIELD_ID | FIELD_ZERO});
static const struct view view_patch = VIEW({"filename"}, {"previous_filename"}, {"status"}, {"patch"});

static const struct view view_merge_access =
    VIEW({"protected"}, {"required_approvals"}, {"enable_status_check"}, {"status_check_contexts"}, {"user_can_merge"},
         {"effective_branch_protection_name", .as = "rule_name"});
static const struct view view_merge_rule = VIEW(
    {"rule_name"}, {"block_on_rejected_reviews"}, {"block_on_official_review_requests"}, {"block_on_outdated_branch"},
    {"ignore_stale_approvals"}, {"require_signed_commits"}, {"protected_file_patterns"});
static const struct view view_merge_dependency = VIEW({"number"}, {"state"}, {"repository.full_name"});

/* A push's event has the text {"is_force_push":false,"commit_ids":["...","..."]}, where the last is the new head. */
static struct str convert_last_commit(struct str text, struct buf *scratch)
{
    (void)scratch;
    const char *quote = str_take_suffix(&text, "\"]}") ? memrchr(text.data, '"', text.len) : NULL;
    return quote ? str_skip(text, (size_t)(quote + 1 - text.data)) : STR("");
}

static const struct view view_push =
    VIEW({"type"}, {"created_at"}, {"body", .as = "sha", .convert = convert_last_commit});

static void expand_push(struct arena *arena, struct json *row, struct json *out)
{
    (void)arena;
    if (str_is(json_get_str(row, "type"), "pull_push"))
        json_append(out, row);
}

/* The list knows no state "merged", and takes it for "all". */
const char *gitea_encode_pull_filters(struct arena *arena, struct json *query, struct json *body)
{
    (void)body;
    if (str_is(json_get_str(query, "state"), "merged"))
        row_set(arena, query, "state", "closed");
    return NULL;
}

/* Other forges list what was said as notes, each with id, user, body and created_at, and with its kind (comment, review
 * or inline) where one list has several. A review has state (APPROVED, REQUEST_CHANGES, COMMENT, DISMISSED), commit_id
 * and dismissed. A note in a thread has thread and resolved (a flag, or "unknown"); an inline one also has path, line
 * or old_line or outdated, diff_hunk, and the commit_id that the line counts in. */
const struct view gitea_view_comment_note = VIEW({"id"}, {"user.login"}, {"body"}, {"created_at"});

const struct endpoint gitea_pulls[] = {
    {ENDPOINT_PULLS, HTTP_GET, "~/pulls", &gitea_view_pull, LIST(), .encode = gitea_encode_pull_filters},
    {ENDPOINT_PULLS_OF_BASE, HTTP_GET, "~/pulls?base_branch={base}", &gitea_view_pull, LIST(), .since = {1, 25},
     .encode = gitea_encode_pull_filters},
    /* GitHub and GitLab add merge_summary, and the merge_blocker that it stands for, which may be "none".
       GitLab adds from_fork in place of head_repo, and head_run: the last run that it knows of, which is `elsewhere` if
       in another repository, and `on_merge` if of a trial merge. */
    {ENDPOINT_PULL, HTTP_GET, "~/pulls/{index}", &gitea_view_pull},
    /* A closed pull request's head_sha goes on following its branch, but this ref stays. */
    {ENDPOINT_PULL_HEAD, HTTP_GET, "~/git/commits/refs%2Fpull%2F{index}%2Fhead?" BARE_COMMIT, &gitea_view_sha},
    /* Oldest first. The forge records a push, and the opening of the pull request, after it has moved that ref. */
    {ENDPOINT_PULL_PUSHES, HTTP_GET, "~/issues/{index}/timeline", &view_push, LIST(.ignore_total = true),
     .expand = expand_push},
    /* Other forges narrow these two by {branch} or {owner_branch}. */
    {ENDPOINT_OPEN_PULL_HEADS, HTTP_GET, "~/pulls?state=open&sort=recentupdate", &view_pull_head, LIST()},
    {ENDPOINT_CLOSED_PULL_HEADS, HTTP_GET, "~/pulls?state=closed&sort=recentupdate", &view_pull_head, LIST()},
    {ENDPOINT_PULL_FILES, HTTP_GET, "~/pulls/{index}/files", &view_changed_file, LIST()},
    {ENDPOINT_PULL_COMMITS, HTTP_GET, "~/pulls/{index}/commits?verification=false&files=false", &gitea_view_commit_row,
     LIST()},
    {ENDPOINT_PULL_DIFF, HTTP_GET, "~/pulls/{index}.diff"},
    /* For forges that do not always give a diff. */
    {ENDPOINT_PULL_PATCHES, .view = &view_patch, LIST()},
    {ENDPOINT_CREATE_PULL, HTTP_POST, "~/pulls", &view_pull_written},
    {ENDPOINT_EDIT_PULL, HTTP_PATCH, "~/pulls/{index}", &view_pull_written},
    {ENDPOINT_UPDATE_PULL_BRANCH, HTTP_POST, "~/pulls/{index}/update?style={style}"},
    /* Everybody can read the first; the rules are for the repository's administrators. */
    {ENDPOINT_MERGE_ACCESS, HTTP_GET, "~/branches/{branch}", &view_merge_access},
    {ENDPOINT_MERGE_RULES, HTTP_GET, "~/branch_protections", &view_merge_rule, LIST(.unpaged = true)},
    /* A repository that has dependencies turned off answers 404. */
    {ENDPOINT_MERGE_DEPENDENCIES, HTTP_GET, "~/issues/{index}/dependencies", &view_merge_dependency,
     LIST(.empty_status = HTTP_STATUS_NOT_FOUND)},
    {ENDPOINT_MERGE_PULL, HTTP_POST, "~/pulls/{index}/merge"},
    {ENDPOINT_REQUEST_REVIEWERS, HTTP_POST, "~/pulls/{index}/requested_reviewers"},
    {ENDPOINT_REMOVE_REVIEWERS, HTTP_DELETE, "~/pulls/{index}/requested_reviewers"},
    {ENDPOINT_REVIEWS, HTTP_GET, "~/pulls/{index}/reviews", &view_review, LIST()},
    {ENDPOINT_REVIEW_COMMENTS, HTTP_GET, "~/pulls/{index}/reviews/{review_id}/comments", &view_review_comment,
     LIST(.unpaged = true)},
    {ENDPOINT_CREATE_REVIEW, HTTP_POST, "~/pulls/{index}/reviews", &view_submitted},
    {ENDPOINT_DELETE_REVIEW, HTTP_DELETE, "~/pulls/{index}/reviews/{review_id}"},
    {ENDPOINT_DISMISS_REVIEW, HTTP_POST, "~/pulls/{index}/reviews/{review_id}/dismissals", &view_dismissed},
    {ENDPOINT_ADD_REVIEW_COMMENT, .view = &gitea_view_posted},
    {ENDPOINT_DELETE_REVIEW_COMMENT},
    {ENDPOINT_REPLY_TO_COMMENT, HTTP_POST, "~/pulls/{index}/comments/{id}/replies", &gitea_view_posted,
     .since = {1, 27}},
    {ENDPOINT_RESOLVE_THREAD, HTTP_POST, "~/pulls/comments/{id}/resolve", .since = {1, 26},
     .action = "resolve a thread"},
    {ENDPOINT_COMMENT_NOTES, HTTP_GET, "~/issues/{index}/comments", &gitea_view_comment_note, LIST(.unpaged = true)},
    /* Here these two are the reviews, and their comments review by review. */
    {ENDPOINT_REVIEW_NOTES, .view = &gitea_view_comment_note, LIST()},
    {ENDPOINT_INLINE_NOTES, .view = &gitea_view_comment_note, LIST()},
    {0},
};
