#include "forge/gitlab/gitlab.h"

#define ORIGIN_FIELDS                                                                                                  \
    {"iid", .as = "number"}, {"source_branch", .as = "head"}, {"author.username", .as = "user"}, {"state"},            \
        {"source_project_id"},                                                                                         \
    {                                                                                                                  \
        "target_project_id"                                                                                            \
    }
#define PULL_FIELDS                                                                                                    \
    ORIGIN_FIELDS, {"title"}, {"description", .as = "body"}, {"draft"}, {"sha", .as = "head_sha"},                     \
        {"target_branch", .as = "base"}, {"labels"}, {"reviewers.username", .as = "requested_reviewers"},              \
        {"user_notes_count", .as = "comments"}, {"updated_at"},                                                        \
    {                                                                                                                  \
        "web_url", .as = "html_url"                                                                                    \
    }
static const struct view view_pull_head = VIEW(ORIGIN_FIELDS);
static const struct view view_pull =
    VIEW(PULL_FIELDS, {"merge_status"}, {"detailed_merge_status", .as = "merge_summary"},
         {"changes_count", .as = "changed_files"}, {"head_pipeline", .as = "head_run", .view = &gitlab_view_run});
static const struct view view_listed_pull = VIEW(
    PULL_FIELDS, {"assignees.username"}, {"milestone.title"}, {"discussion_locked", .as = "is_locked"},
    {"merge_commit_sha"}, {"merge_user.username", .as = "merged_by"}, {"merged_at"}, {"created_at"}, {"closed_at"});

static void adapt_pull(struct arena *arena, struct json *row)
{
    static const char *const states[][2] = {{"opened", "open"}, {"locked", "open"}, {"merged", "closed"}, {0}};
    static const char *const blockers[][2] = {{"mergeable", "none"},
                                              {"conflict", "conflict"},
                                              {"draft_status", "draft"},
                                              {"need_rebase", "behind"},
                                              {"ci_must_pass", "checks"},
                                              {"ci_still_running", "checks"},
                                              {"status_checks_must_pass", "checks"},
                                              {"not_approved", "approvals"},
                                              {"requested_changes", "changes_requested"},
                                              {"merge_request_blocked", "dependencies"},
                                              {0}};
    const char *summary = json_get_str(row, "merge_summary").data, *blocker = word_translated(blockers, summary);
    if (!words_contain(WORDS("", "unchecked", "checking", "preparing", "approvals_syncing"), summary))
        row_set(arena, row, "merge_blocker", blocker != summary ? blocker : "rules");
    int64_t project = json_get_int(row, "target_project_id"), files;
    row_set_flag(arena, row, "merged", str_is(json_get_str(row, "state"), "merged"));
    row_set(arena, row, "state", word_translated(states, json_get_str(row, "state").data));
    json_set(row, "from_fork", json_new_bool(arena, json_get_int(row, "source_project_id") != project));
    const char *merge_status = json_get_str(row, "merge_status").data;
    if (words_contain(WORDS("can_be_merged", "cannot_be_merged"), merge_status))
        json_set(row, "mergeable", json_new_bool(arena, strcmp(merge_status, "can_be_merged") == 0));
    /* A string, which may be "1000+". */
    if (str_to_int(json_get_str(row, "changed_files"), &files))
        json_set(row, "changed_files", json_new_int(arena, files));
    struct json *run = json_get(row, "head_run");
    if (run) {
        struct str ref = json_get_str(run, "head_branch");
        gitlab_adapt_run(arena, run);
        row_set_flag(arena, run, "elsewhere", json_get_int(run, "project_id") != project);
        row_set_flag(arena, run, "on_merge", str_starts(ref, "refs/merge-requests/") && !str_ends(ref, "/head"));
    }
}

/* A file's hunks to "additions deletions". */
static struct str convert_line_counts(struct str hunks, struct buf *scratch)
{
    size_t additions = 0, deletions = 0;
    while (hunks.len > 0) {
        struct str line = str_cut(&hunks, '\n');
        additions += str_starts(line, "+");
        deletions += str_starts(line, "-");
    }
    buf_printf(scratch, "%zu %zu", additions, deletions);
    return buf_str(scratch);
}

#define FILE_FIELDS                                                                                                    \
    {"new_path"}, {"old_path"}, {"new_file"}, {"renamed_file"},                                                        \
    {                                                                                                                  \
        "deleted_file"                                                                                                 \
    }
static const struct view view_file = VIEW(FILE_FIELDS, {"diff", .convert = convert_line_counts});
static const struct view view_patch = VIEW(FILE_FIELDS, {"diff", .as = "patch"});

static void expand_file(struct arena *arena, struct json *row, struct json *out)
{
    struct json *file = json_new(arena, JSON_OBJECT);
    row_set(arena, file, "filename", json_get_cstr(row, "new_path"));
    if (json_get(row, "renamed_file"))
        row_set(arena, file, "previous_filename", json_get_cstr(row, "old_path"));
    row_set(arena, file, "status",
            json_get(row, "new_file")       ? "added"
            : json_get(row, "deleted_file") ? "deleted"
            : json_get(row, "renamed_file") ? "renamed"
                                            : "modified");
    if (json_get(row, "patch"))
        json_set(file, "patch", json_copy(arena, json_get(row, "patch")));
    struct str counts = json_get_str(row, "diff");
    int64_t count;
    for (const char *const *key = WORDS("additions", "deletions"); *key; key++)
        if (str_to_int(str_cut(&counts, ' '), &count) && count > 0)
            json_set(file, *key, json_new_int(arena, count));
    json_append(out, file);
}

static const struct view view_note =
    VIEW({"id"}, {"author.username", .as = "user"}, {"body"}, {"created_at"}, {"system"}, {"resolvable"}, {"resolved"},
         {"position.head_sha", .as = "commit_id"}, {"position.new_path", .as = "path"},
         {"position.new_line", .as = "line"}, {"position.old_line", .as = "old_line"});
static const struct view view_discussion = VIEW({"id"}, {"notes", .view = &view_note});

static void add_review(struct arena *arena, const struct json *note, struct str user, const char *state,
                       struct json *out)
{
    struct json *review = json_copy(arena, note);
    json_remove(review, "body");
    json_set(review, "user", json_new_str(arena, user));
    row_set(arena, review, "kind", "review");
    row_set(arena, review, "state", state);
    row_set_flag(arena, review, "dismissed", strcmp(state, "DISMISSED") == 0);
    json_append(out, review);
}

/* Reviews are no objects of their own: their history is in the notes that the system writes. */
static void expand_system_note(struct arena *arena, const struct json *note, struct json *out)
{
    static const char *const reviews[][2] = {{"approved this merge request", "APPROVED"},
                                             {"unapproved this merge request", "DISMISSED"},
                                             {"requested changes", "REQUEST_CHANGES"},
                                             {0}};
    struct str body = json_get_str(note, "body");
    const char *state = word_translated(reviews, body.data);
    if (state != body.data)
        add_review(arena, note, json_get_str(note, "user"), state, out);
    if (!str_take_prefix(&body, "reset approvals from "))
        return;
    while (body.len > 0) {
        struct str word = str_cut(&body, ' ');
        if (str_take_prefix(&word, "@"))
            add_review(arena, note, str_cut(&word, ','), "DISMISSED", out);
    }
}

static void expand_discussion(struct arena *arena, struct json *row, struct json *out)
{
    json_each (given, json_get(row, "notes")) {
        if (json_get(given, "system")) {
            expand_system_note(arena, given, out);
            continue;
        }
        struct json *note = json_copy(arena, given);
        row_set(arena, note, "kind", json_get(note, "path") ? "inline" : "comment");
        /* A thread that can be resolved need not be on a line. */
        if (json_get(note, "path") || json_get(note, "resolvable"))
            row_set(arena, note, "thread", json_get_cstr(row, "id"));
        if (json_get(note, "line"))
            json_remove(note, "old_line");
        json_append(out, note);
    }
}

static const char *encode_pull_filters(struct arena *arena, struct json *query, struct json *body)
{
    (void)body;
    static const char *const states[][2] = {{"open", "opened"}, {"closed", "all"}, {0}};
    static const char *const orders[][3] = {{"sort", "order_by", "sort"},
                                            {"oldest", "created_at", "asc"},
                                            {"recentupdate", "updated_at", "desc"},
                                            {"leastupdate", "updated_at", "asc"},
                                            {0}};
    row_set(arena, query, "state", word_translated(states, json_get_str(query, "state").data));
    json_remove(query, "poster");
    return encode_order(arena, query, "GitLab", orders);
}

const struct endpoint gitlab_pulls[] = {
    {ENDPOINT_PULLS, HTTP_GET, "~/merge_requests?author_username={poster}&target_branch={base}&updated_after={since}",
     &view_listed_pull, LIST(), .adapt = adapt_pull, .encode = encode_pull_filters},
    {ENDPOINT_PULL, HTTP_GET, "~/merge_requests/{index}", &view_pull, .adapt = adapt_pull},
    {ENDPOINT_OPEN_PULL_HEADS, HTTP_GET, "~/merge_requests?state=opened&order_by=updated_at&source_branch={branch}",
     &view_pull_head, LIST(), .adapt = adapt_pull},
    {ENDPOINT_CLOSED_PULL_HEADS, HTTP_GET, "~/merge_requests?state=all&order_by=updated_at&source_branch={branch}",
     &view_pull_head, LIST(), .adapt = adapt_pull},
    /* Some versions answer a request for more than 30 with a 500. */
    {ENDPOINT_PULL_FILES, HTTP_GET, "~/merge_requests/{index}/diffs", &view_file, LIST(.size = 30),
     .expand = expand_file},
    {ENDPOINT_PULL_DIFF, HTTP_GET, "~/merge_requests/{index}/raw_diffs"},
    /* Older versions lack raw_diffs. */
    {ENDPOINT_PULL_PATCHES, HTTP_GET, "~/merge_requests/{index}/diffs", &view_patch, LIST(.size = 30),
     .expand = expand_file},
    /* Discussions hold notes of all three kinds. */
    {ENDPOINT_COMMENT_NOTES, HTTP_GET, "~/merge_requests/{index}/discussions", &view_discussion, LIST(),
     .expand = expand_discussion},
    {0},
};
