#include "forge/gitea/gitea.h"
#include "text/excerpt.h"
#include "text/lines.h"

#define PULL_FIELDS                                                                                                    \
    {"number"}, {"title"}, {"body"}, {"user.login"}, {"state"}, {"draft"}, {"head.ref"},                               \
        {"head.sha", .as = "head_sha"}, {"head.repo.full_name", .as = "head_repo"}, {"base.ref"},                      \
        {"base.repo.full_name", .as = "base_repo"}, {"labels.name"}, {"requested_reviewers.login"}, {"merged_at"},     \
        {"updated_at"},                                                                                                \
    {                                                                                                                  \
        "html_url"                                                                                                     \
    }
static const struct view view_pull =
    VIEW(PULL_FIELDS, {"mergeable", FIELD_ZERO}, {"additions"}, {"deletions"}, {"changed_files"}, {"comments"},
         {"review_comments"}, {"mergeable_state", .as = "merge_summary"});
static const struct view view_listed_pull =
    VIEW(PULL_FIELDS, {"assignees.login"}, {"requested_teams.name", .as = "requested_reviewers_teams"},
         {"milestone.title"}, {"locked", .as = "is_locked"}, {"merge_commit_sha"}, {"created_at"}, {"closed_at"});
static const struct view view_pull_head =
    VIEW({"number"}, {"head.ref"}, {"head.sha", .as = "head_sha"}, {"head.repo.full_name", .as = "head_repo"});

static void adapt_pull(struct arena *arena, struct json *row)
{
    static const char *const blockers[][2] = {
        {"clean", "none"},    {"unstable", "none"}, {"has_hooks", "none"}, {"dirty", "conflict"},
        {"behind", "behind"}, {"draft", "draft"},   {"blocked", "rules"},  {0}};
    const char *summary = json_get_str(row, "merge_summary").data, *blocker = word_translated(blockers, summary);
    if (blocker != summary)
        row_set(arena, row, "merge_blocker", blocker);
    if (json_get(row, "merged_at"))
        row_set_flag(arena, row, "merged", true);
    else /* it is only that of a trial merge */
        json_remove(row, "merge_commit_sha");
}

static struct str convert_file_status(struct str text, struct buf *scratch)
{
    (void)scratch;
    return str_is(text, "removed") ? STR("deleted") : text;
}

static const struct view view_file =
    VIEW({"filename"}, {"previous_filename"}, {"status", .convert = convert_file_status}, {"additions"}, {"deletions"});
static const struct view view_patch =
    VIEW({"filename"}, {"previous_filename"}, {"status", .convert = convert_file_status}, {"patch"});

/* A comment comes with its whole hunk up to its line, which can be a whole file. */
static struct str convert_hunk_end(struct str hunk, struct buf *scratch)
{
    (void)scratch;
    struct str start = hunk;
    for (int i = 0; i < 2 * EXCERPT_LINES; i++)
        take_last_line(&start);
    return str_skip(hunk, start.len);
}

static const struct view view_review =
    VIEW({"id"}, {"user.login"}, {"state"}, {"body"}, {"commit_id"}, {"submitted_at", .as = "created_at"});
static const struct view view_inline =
    VIEW({"id"}, {"user.login"}, {"body"}, {"created_at"}, {"path"}, {"line"}, {"side"}, {"subject_type"},
         {"in_reply_to_id", .as = "thread"}, {"diff_hunk", .convert = convert_hunk_end});

static void expand_review(struct arena *arena, struct json *row, struct json *out)
{
    static const char *const states[][2] = {{"CHANGES_REQUESTED", "REQUEST_CHANGES"}, {"COMMENTED", "COMMENT"}, {0}};
    const char *state = json_get_str(row, "state").data;
    if (strcmp(state, "PENDING") == 0)
        return;
    if (strcmp(state, "DISMISSED") == 0)
        json_set(row, "dismissed", json_new_bool(arena, true));
    row_set(arena, row, "state", word_translated(states, state));
    json_append(out, row);
}

static void adapt_inline(struct arena *arena, struct json *row)
{
    /* Only the GraphQL API tells, and that takes a POST. */
    row_set(arena, row, "resolved", "unknown");
    if (!json_get(row, "thread"))
        row_set(arena, row, "thread", json_get_cstr(row, "id"));
    if (str_is(json_get_str(row, "subject_type"), "file")) {
        json_remove(row, "line");
    } else if (!json_get(row, "line")) {
        json_set(row, "outdated", json_new_bool(arena, true));
    } else if (str_is(json_get_str(row, "side"), "LEFT")) {
        json_set(row, "old_line", json_new_int(arena, json_get_int(row, "line")));
        json_remove(row, "line");
    }
}

static const char *encode_pull_filters(struct arena *arena, struct json *query, struct json *body)
{
    (void)body;
    static const char *const orders[][3] = {{"sort", "sort", "direction"},
                                            {"oldest", "created", "asc"},
                                            {"recentupdate", "updated", "desc"},
                                            {"leastupdate", "updated", "asc"},
                                            {"mostcomment", "popularity", "desc"},
                                            {"leastcomment", "popularity", "asc"},
                                            {0}};
    if (str_is(json_get_str(query, "state"), "merged"))
        row_set(arena, query, "state", "closed");
    json_remove(query, "poster");
    return encode_order(arena, query, "GitHub", orders);
}

const struct endpoint github_pulls[] = {
    {ENDPOINT_PULLS, HTTP_GET, "~/pulls?base={base}", &view_listed_pull, LIST(), .adapt = adapt_pull,
     .encode = encode_pull_filters},
    {ENDPOINT_PULL, HTTP_GET, "~/pulls/{index}", &view_pull, .adapt = adapt_pull},
    {ENDPOINT_OPEN_PULL_HEADS, HTTP_GET, "~/pulls?state=open&sort=updated&direction=desc&head={owner_branch}",
     &view_pull_head, LIST()},
    {ENDPOINT_CLOSED_PULL_HEADS, HTTP_GET, "~/pulls?state=closed&sort=updated&direction=desc&head={owner_branch}",
     &view_pull_head, LIST()},
    {ENDPOINT_PULL_FILES, HTTP_GET, "~/pulls/{index}/files", &view_file, LIST()},
    {ENDPOINT_PULL_DIFF, HTTP_GET, "~/pulls/{index}", .accept = "application/vnd.github.diff"},
    /* The diff is refused with a 406 beyond 300 files or 20,000 lines. */
    {ENDPOINT_PULL_PATCHES, HTTP_GET, "~/pulls/{index}/files", &view_patch, LIST()},
    /* A 304 for a full last page does not say that another has begun, so notes are read until a page is short. */
    {ENDPOINT_COMMENT_NOTES, HTTP_GET, "~/issues/{index}/comments", &gitea_view_comment_note,
     LIST(.ignore_total = true)},
    {ENDPOINT_REVIEW_NOTES, HTTP_GET, "~/pulls/{index}/reviews", &view_review, LIST(.ignore_total = true),
     .expand = expand_review},
    {ENDPOINT_INLINE_NOTES, HTTP_GET, "~/pulls/{index}/comments", &view_inline, LIST(.ignore_total = true),
     .adapt = adapt_inline},
    {0},
};
