#include "forge/adapter.h"
#include "forge/checks.h"

enum { DEVELOPER_LEVEL = 30, MAINTAINER_LEVEL = 40 };
/* Some versions answer a request for more with a 500. */
enum { FILES_PER_PAGE = 30 };

static const struct view view_user = VIEW({"username", .as = "login"});
static const struct view view_commit = VIEW({"id", .as = "sha"}, {"parent_ids", .as = "parents"});

static void set_flag(struct arena *arena, struct json *row, const char *key, bool flag)
{
    if (flag)
        json_set(row, key, json_new_bool(arena, true));
    else
        json_remove(row, key);
}

#define REPOSITORY_FIELDS                                                                                              \
    {"path_with_namespace", .as = "full_name"}, {"description"}, {"visibility", .as = "private"}, {"archived"},        \
        {"forked_from_project.id", .as = "fork"}, {"forked_from_project.path_with_namespace", .as = "parent"},         \
        {"default_branch"}, {"last_activity_at", .as = "updated_at"}, {"empty_repo", .as = "empty"}, {"mirror"},       \
        {"web_url", .as = "html_url"}, {"http_url_to_repo", .as = "clone_url"}, {"ssh_url_to_repo", .as = "ssh_url"},  \
        {"topics"}, {"star_count", .as = "stars_count"}, {"forks_count"}, {"open_issues_count", FIELD_ZERO},           \
        {"issues_enabled", FIELD_ZERO, "has_issues"}, {"merge_requests_enabled", FIELD_ZERO, "has_pull_requests"},     \
        {"wiki_enabled", FIELD_ZERO, "has_wiki"}, {"jobs_enabled", FIELD_ZERO, "has_actions"},                         \
    {                                                                                                                  \
        "created_at"                                                                                                   \
    }
static const struct view view_listed_repository = VIEW(REPOSITORY_FIELDS);
static const struct view view_repository =
    VIEW(REPOSITORY_FIELDS, {"permissions.project_access.access_level", .as = "project_level"},
         {"permissions.group_access.access_level", .as = "group_level"});

static void adapt_repository(struct arena *arena, struct json *row, struct json *out)
{
    set_flag(arena, row, "private", json_get(row, "private") && !str_is(json_get_str(row, "private"), "public"));
    set_flag(arena, row, "fork", json_get(row, "fork") != NULL);
    int64_t level = MAX(json_get_int(row, "project_level"), json_get_int(row, "group_level"));
    struct json *permissions = json_new(arena, JSON_OBJECT);
    set_flag(arena, permissions, "admin", level >= MAINTAINER_LEVEL);
    set_flag(arena, permissions, "push", level >= DEVELOPER_LEVEL);
    /* The default branch is named only to those who may read the code. */
    set_flag(arena, permissions, "pull", json_get(row, "default_branch") != NULL);
    json_set(row, "permissions", permissions);
    json_append(out, row);
}

static const struct view view_run =
    VIEW({"id"}, {"iid", .as = "run_number"}, {"name", .as = "workflow"}, {"source", .as = "event"}, {"status"},
         {"ref", .as = "head_branch"}, {"sha", .as = "head_sha"}, {"user.username", .as = "actor"}, {"started_at"},
         {"updated_at", .as = "completed_at"}, {"yaml_errors", .as = "description"}, {"web_url", .as = "html_url"},
         {"project_id"});
#define JOB_FIELDS                                                                                                     \
    {"id"}, {"name"}, {"status"}, {"allow_failure"}, {"failure_reason", .as = "description"}, {"started_at"},          \
        {"finished_at", .as = "completed_at"},                                                                         \
    {                                                                                                                  \
        "web_url", .as = "html_url"                                                                                    \
    }
static const struct view view_job =
    VIEW(JOB_FIELDS, {"pipeline.id", .as = "run_id"}, {"pipeline.sha", .as = "head_sha"});
static const struct view view_trigger =
    VIEW(JOB_FIELDS, {"pipeline.project_id", .as = "project_id"}, {"downstream_pipeline", .view = &view_run});

static void set_state(struct arena *arena, struct json *row, const char *status)
{
    static const char *const states[][2] = {
        {"created", "waiting"},
        {"scheduled", "waiting"},
        {"waiting_for_resource", "waiting"},
        {"waiting_for_callback", "waiting"},
        {"pending", "queued"},
        {"preparing", "queued"},
        {"running", "in_progress"},
        {"canceling", "in_progress"},
        {"failed", "failure"},
        {"canceled", "cancelled"},
        {"manual", "action_required"},
        {0},
    };
    state_set(arena, row, word_translated(states, status));
}

static void adapt_job(struct arena *arena, struct json *row, struct json *out)
{
    set_state(arena, row, state_word(row));
    json_append(out, row);
}

static void complete_run(struct arena *arena, struct json *run)
{
    if (!json_get(run, "workflow"))
        row_set(arena, run, "workflow", "pipeline");
    run_set_key(arena, run);
    set_state(arena, run, state_word(run));
}

static void adapt_run(struct arena *arena, struct json *row, struct json *out)
{
    complete_run(arena, row);
    json_append(out, row);
}

/* By default a trigger succeeds as soon as it has started its pipeline, whatever becomes of that. */
static void adapt_trigger(struct arena *arena, struct json *row, struct json *out)
{
    const struct json *started = json_get(row, "downstream_pipeline");
    if (started) {
        row_set(arena, row, "html_url", json_get_cstr(started, "html_url"));
        row_set(arena, row, "completed_at", json_get_cstr(started, "completed_at"));
        if (json_get_int(started, "project_id") == json_get_int(row, "project_id"))
            json_set(row, "run_id", json_new_int(arena, json_get_int(started, "id")));
    }
    set_state(arena, row, state_word(started && str_is(json_get_str(row, "status"), "success") ? started : row));
    json_append(out, row);
}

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
static const struct view view_pull = VIEW(PULL_FIELDS, {"merge_status"}, {"changes_count", .as = "changed_files"},
                                          {"head_pipeline", .as = "head_run", .view = &view_run});
static const struct view view_listed_pull = VIEW(
    PULL_FIELDS, {"assignees.username"}, {"milestone.title"}, {"discussion_locked", .as = "is_locked"},
    {"merge_commit_sha"}, {"merge_user.username", .as = "merged_by"}, {"merged_at"}, {"created_at"}, {"closed_at"});
static const struct view view_label = VIEW({"id"}, {"name"});
static const struct view view_milestone = VIEW({"id"}, {"title", .as = "name"});

static void adapt_pull(struct arena *arena, struct json *row, struct json *out)
{
    static const char *const states[][2] = {{"opened", "open"}, {"locked", "open"}, {0}};
    int64_t project = json_get_int(row, "target_project_id"), files;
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
        complete_run(arena, run);
        set_flag(arena, run, "elsewhere", json_get_int(run, "project_id") != project);
        set_flag(arena, run, "on_merge", str_starts(ref, "refs/merge-requests/") && !str_ends(ref, "/head"));
    }
    json_append(out, row);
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

static const struct view view_file = VIEW({"new_path"}, {"old_path"}, {"new_file"}, {"renamed_file"}, {"deleted_file"},
                                          {"diff", .convert = convert_line_counts});

static void adapt_file(struct arena *arena, struct json *row, struct json *out)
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
    struct str counts = json_get_str(row, "diff");
    int64_t count;
    for (const char *const *key = WORDS("additions", "deletions"); *key; key++)
        if (str_to_int(str_cut(&counts, ' '), &count) && count > 0)
            json_set(file, *key, json_new_int(arena, count));
    json_append(out, file);
}

static const struct view view_note = VIEW({"id"}, {"author.username", .as = "user"}, {"body"}, {"created_at"},
                                          {"system"}, {"resolved"}, {"position.new_path", .as = "path"},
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
    set_flag(arena, review, "dismissed", strcmp(state, "DISMISSED") == 0);
    json_append(out, review);
}

/* Reviews are no objects of their own: their history is in the notes that the system writes. */
static void adapt_system_note(struct arena *arena, const struct json *note, struct json *out)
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

static void adapt_discussion(struct arena *arena, struct json *row, struct json *out)
{
    json_each (given, json_get(row, "notes")) {
        if (json_get(given, "system")) {
            adapt_system_note(arena, given, out);
            continue;
        }
        struct json *note = json_copy(arena, given);
        row_set(arena, note, "kind", json_get(note, "path") ? "inline" : "comment");
        row_set(arena, note, "thread", json_get_cstr(row, "id"));
        if (json_get(note, "line"))
            json_remove(note, "old_line");
        json_append(out, note);
    }
}

/* Its "closed" leaves out what was merged. */
static const struct pull_query pull_queries[] = {
    {"open", "state=opened"},
    {"closed", "state=all", .too_wide = true},
    {"merged", "state=merged"},
    {"all", "state=all"},
    {"oldest", "order_by=created_at&sort=asc"},
    {"recentupdate", "order_by=updated_at&sort=desc"},
    {"leastupdate", "order_by=updated_at&sort=asc"},
    {0},
};

static const struct pull_adapter pulls = {
    .pull = {"~/merge_requests/{index}", &view_pull, adapt_pull},
    .open_pulls = {"~/merge_requests?state=opened&order_by=updated_at&source_branch={branch}", &view_pull_head,
                   adapt_pull},
    .closed_pulls = {"~/merge_requests?state=all&order_by=updated_at&source_branch={branch}", &view_pull_head,
                     adapt_pull},
    .files = {"~/merge_requests/{index}/diffs", &view_file, adapt_file, .page_size = FILES_PER_PAGE},
    .diff = {"~/merge_requests/{index}/raw_diffs"},
    .notes = {{"~/merge_requests/{index}/discussions", &view_discussion, adapt_discussion}},
    .has_silent_notes = true,
};

static const struct directory_adapter directory = {
    .repository = {"~", &view_repository, adapt_repository},
    .repositories = {"/projects?membership=true&order_by=id&sort=asc", &view_listed_repository, adapt_repository},
    .group_repositories = {"/groups/{username}/projects?include_subgroups=true&with_shared=false&order_by=id&sort=asc",
                           &view_listed_repository, adapt_repository},
    .user_repositories = {"/users/{username}/projects?order_by=id&sort=asc", &view_listed_repository, adapt_repository},
    .pulls = {"~/merge_requests?author_username={poster}", &view_listed_pull, adapt_pull},
    .pull_queries = pull_queries,
    .labels = {"~/labels", &view_label},
    .milestones = {"~/milestones?include_ancestors=true", &view_milestone},
};

const struct adapter adapter_gitlab = {
    .name = "GitLab",
    .pulls = &pulls,
    .directory = &directory,
    .self = {"/user", &view_user},
    .commit = {"~/repository/commits/{ref}?stats=false", &view_commit},
    .default_ref = "HEAD",
    .runs = {"~/pipelines?sha={head_sha}", &view_run, adapt_run},
    .run = {"~/pipelines/{run_id}", &view_run, adapt_run},
    .jobs = {"~/pipelines/{run_id}/jobs", &view_job, adapt_job},
    .triggers = {"~/pipelines/{run_id}/bridges", &view_trigger, adapt_trigger},
    .job = {"~/jobs/{job_id}", &view_job, adapt_job},
    .log = {"~/jobs/{job_id}/trace"},
};
