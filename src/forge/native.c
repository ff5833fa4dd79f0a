#include "forge/native.h"

#include "forge/checks.h"

const char *const native_unchecked_events[] = {"workflow_dispatch", "schedule", NULL};

const struct view native_view_commit = VIEW({"sha"});
const struct view native_view_status = VIEW({"id"}, {"context", .as = "name"}, {"status"}, {"description"},
                                            {"target_url", .as = "html_url"}, {"updated_at", .as = "completed_at"});
const struct view native_view_task =
    VIEW({"name"}, {"run_number"}, {"display_title"}, {"workflow_id", .as = "workflow"}, {"event"}, {"status"},
         {"head_branch"}, {"head_sha"}, {"run_started_at", FIELD_TIME, "started_at"}, {"url", .as = "html_url"});

static const char *const state_words[][2] = {
    {"waiting", "queued"}, {"blocked", "waiting"}, {"running", "in_progress"}, {"unknown", "queued"}, {0}};

void native_adapt_state(struct arena *arena, struct json *row, struct json *out)
{
    state_set(arena, row, word_translated(state_words, state_word(row)));
    json_append(out, row);
}

const char *native_state_word(const char *word)
{
    for (size_t i = 0; state_words[i][0]; i++)
        if (strcmp(word, state_words[i][1]) == 0)
            return state_words[i][0];
    return strcmp(word, "completed") == 0 ? NULL : word;
}

/* The forge's own Actions link to a path, where others must give a whole URL. */
static bool read_job_link(struct arena *arena, struct json *row)
{
    static const char marker[] = "/actions/runs/";
    const char *link = json_get_cstr(row, "html_url"), *found = link && link[0] == '/' ? strstr(link, marker) : NULL;
    struct str rest = str_skip(str_of(found), strlen(marker));
    int64_t run, job;
    if (!str_to_int(str_cut(&rest, '/'), &run) || !str_take_prefix(&rest, "jobs/") ||
        !str_to_int(str_cut(&rest, '/'), &job))
        return false;
    json_set(row, "page_run", json_new_int(arena, run));
    json_set(row, "page_job", json_new_int(arena, job));
    return true;
}

void native_adapt_status(struct arena *arena, struct json *row, struct json *out)
{
    const char *word = state_word(row);
    struct str description = json_get_str(row, "description");
    bool is_job = read_job_link(arena, row);
    /* Statuses have no word for a cancelled job, nor on older servers for a skipped one. */
    if (is_job && str_is(description, "Has been cancelled"))
        word = "cancelled";
    else if (is_job && str_is(description, "Has been skipped"))
        word = "skipped";
    state_set(arena, row, strcmp(word, "pending") == 0 ? "in_progress" : word);
    json_append(out, row);
}

static const struct view view_pull =
    VIEW({"number"}, {"title"}, {"body"}, {"user.login"}, {"state"}, {"merged"}, {"draft"}, {"mergeable", FIELD_ZERO},
         {"head.label", .as = "head"}, {"head.sha", .as = "head_sha"}, {"head.repo.full_name", .as = "head_repo"},
         {"base.ref"}, {"labels.name"}, {"requested_reviewers.login"}, {"additions"}, {"deletions"}, {"changed_files"},
         {"comments"}, {"review_comments"}, {"updated_at"}, {"html_url"});
static const struct view view_pull_head =
    VIEW({"number"}, {"head.label", .as = "head"}, {"head.repo.full_name", .as = "head_repo"});
static const struct view view_file =
    VIEW({"filename"}, {"previous_filename"}, {"status"}, {"additions"}, {"deletions"});
static const struct view view_review = VIEW({"id"}, {"user.login"}, {"state"}, {"body"}, {"stale"}, {"dismissed"},
                                            {"comments_count"}, {"submitted_at", .as = "created_at"});
static const struct view view_inline =
    VIEW({"id"}, {"user.login"}, {"body"}, {"created_at"}, {"path"}, {"position", .as = "line"},
         {"original_position", .as = "old_line"}, {"resolver.login"});

static void adapt_pull(struct arena *arena, struct json *row, struct json *out)
{
    if (json_get_bool(row, "merged"))
        row_set(arena, row, "state", "merged");
    json_remove(row, "merged");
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

const struct pull_adapter native_pulls = {
    .pull = {"~/pulls/{index}", &view_pull, adapt_pull},
    .last_head = {"~/git/commits/refs%2Fpull%2F{index}%2Fhead?" NATIVE_BARE_COMMIT, &native_view_commit},
    .open_pulls = {"~/pulls?state=open&sort=recentupdate", &view_pull_head},
    .closed_pulls = {"~/pulls?state=closed&sort=recentupdate", &view_pull_head},
    .files = {"~/pulls/{index}/files", &view_file},
    .diff = {"~/pulls/{index}.diff"},
    .notes = {{"~/issues/{index}/comments", &view_plain_comment, adapt_plain_comment, .unpaged = true},
              {"~/pulls/{index}/reviews", &view_review, adapt_review}},
    .review_notes = {"~/pulls/{index}/reviews/{review_id}/comments", &view_inline, adapt_inline, .unpaged = true},
};
