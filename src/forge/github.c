#include "forge/adapter.h"
#include "forge/checks.h"

static const struct view view_commit = VIEW({"sha"});

static const struct view view_permissions = VIEW({"admin"}, {"push"}, {"pull"});
/* Its open_issues_count includes pull requests, so it is not the model's. */
#define REPOSITORY_FIELDS                                                                                              \
    {"full_name"}, {"description"}, {"private"}, {"fork"}, {"archived"}, {"language"}, {"default_branch"},             \
        {"updated_at"}, {"is_template", .as = "template"}, {"size"}, {"html_url"}, {"clone_url"}, {"ssh_url"},         \
        {"homepage", .as = "website"}, {"topics"}, {"stargazers_count", .as = "stars_count"}, {"forks_count"},         \
        {"permissions", .view = &view_permissions}, {"has_issues", FIELD_ZERO}, {"has_wiki", FIELD_ZERO},              \
    {                                                                                                                  \
        "created_at"                                                                                                   \
    }
static const struct view view_listed_repository = VIEW(REPOSITORY_FIELDS);
static const struct view view_repository = VIEW(REPOSITORY_FIELDS, {"parent.full_name"});

#define PULL_FIELDS                                                                                                    \
    {"number"}, {"title"}, {"body"}, {"user.login"}, {"state"}, {"draft"}, {"head.ref"},                               \
        {"head.sha", .as = "head_sha"}, {"head.repo.full_name", .as = "head_repo"}, {"base.ref"}, {"labels.name"},     \
        {"requested_reviewers.login"}, {"merged_at"}, {"updated_at"},                                                  \
    {                                                                                                                  \
        "html_url"                                                                                                     \
    }
static const struct view view_pull = VIEW(PULL_FIELDS, {"mergeable", FIELD_ZERO}, {"additions"}, {"deletions"},
                                          {"changed_files"}, {"comments"}, {"review_comments"});
static const struct view view_listed_pull =
    VIEW(PULL_FIELDS, {"assignees.login"}, {"requested_teams.name", .as = "requested_reviewers_teams"},
         {"milestone.title"}, {"locked", .as = "is_locked"}, {"merge_commit_sha"}, {"created_at"}, {"closed_at"});
static const struct view view_pull_head = VIEW({"number"}, {"head.ref"}, {"head.repo.full_name", .as = "head_repo"});
static const struct view view_label = VIEW({"id"}, {"name"});
static const struct view view_milestone = VIEW({"number", .as = "id"}, {"title", .as = "name"});

static void adapt_pull(struct arena *arena, struct json *row, struct json *out)
{
    if (json_get(row, "merged_at"))
        row_set(arena, row, "state", "merged");
    else /* it is only that of a trial merge */
        json_remove(row, "merge_commit_sha");
    json_append(out, row);
}

static struct str convert_file_status(struct str text, struct buf *scratch)
{
    (void)scratch;
    return str_is(text, "removed") ? STR("deleted") : text;
}

static const struct view view_file =
    VIEW({"filename"}, {"previous_filename"}, {"status", .convert = convert_file_status}, {"additions"}, {"deletions"});
static const struct view view_review =
    VIEW({"id"}, {"user.login"}, {"state"}, {"body"}, {"commit_id"}, {"submitted_at", .as = "created_at"});
static const struct view view_inline = VIEW({"id"}, {"user.login"}, {"body"}, {"created_at"}, {"path"}, {"line"},
                                            {"side"}, {"subject_type"}, {"in_reply_to_id", .as = "thread"});

static void adapt_review(struct arena *arena, struct json *row, struct json *out)
{
    static const char *const states[][2] = {{"CHANGES_REQUESTED", "REQUEST_CHANGES"}, {"COMMENTED", "COMMENT"}, {0}};
    const char *state = json_get_str(row, "state").data;
    if (strcmp(state, "PENDING") == 0)
        return;
    if (strcmp(state, "DISMISSED") == 0)
        json_set(row, "dismissed", json_new_bool(arena, true));
    row_set(arena, row, "state", word_translated(states, state));
    row_set(arena, row, "kind", "review");
    json_append(out, row);
}

static void adapt_inline(struct arena *arena, struct json *row, struct json *out)
{
    row_set(arena, row, "kind", "inline");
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
    json_append(out, row);
}

/* ".github/workflows/ci.yml@main" */
static struct str convert_workflow(struct str path, struct buf *scratch)
{
    (void)scratch;
    str_take_prefix(&path, ".github/workflows/");
    return str_cut(&path, '@');
}

static const struct view view_status = VIEW({"id"}, {"context", .as = "name"}, {"state"}, {"description"},
                                            {"target_url", .as = "html_url"}, {"updated_at", .as = "completed_at"});
static const struct view view_check_run =
    VIEW({"id"}, {"name"}, {"status"}, {"conclusion"}, {"output.title", .as = "description"}, {"completed_at"},
         {"html_url"}, {"check_suite.id", .as = "suite"}, {"app.slug"});
static const struct view view_run = VIEW(
    {"id"}, {"run_number"}, {"display_title"}, {"path", .as = "workflow", .convert = convert_workflow}, {"event"},
    {"status"}, {"conclusion"}, {"head_branch"}, {"head_sha"}, {"actor.login"}, {"run_started_at", .as = "started_at"},
    {"updated_at", .as = "completed_at"}, {"html_url"}, {"check_suite_id", .as = "suite"});
static const struct view view_job = VIEW({"id"}, {"run_id"}, {"name"}, {"status"}, {"conclusion"}, {"head_sha"},
                                         {"started_at"}, {"completed_at"}, {"html_url"});

static void adapt_state(struct arena *arena, struct json *row, struct json *out)
{
    static const char *const states[][2] = {{"requested", "queued"}, {"pending", "queued"}, {0}};
    state_set(arena, row, word_translated(states, state_word(row)));
    json_append(out, row);
}

static void adapt_status(struct arena *arena, struct json *row, struct json *out)
{
    row_set(arena, row, "key", arena_printf(arena, "status %s", json_get_str(row, "name").data));
    row_set(arena, row, "status", json_get_cstr(row, "state"));
    adapt_state(arena, row, out);
}

static void adapt_check_run(struct arena *arena, struct json *row, struct json *out)
{
    static const char marker[] = "/actions/runs/";
    /* Jobs of different workflows often share a name. */
    row_set(arena, row, "key",
            arena_printf(arena, "%s %s", json_get_str(row, "name").data, json_get_str(row, "suite").data));
    /* A workflow can also post check runs that are no jobs; those link elsewhere. */
    struct str link = str_skip(str_of(strstr(json_get_str(row, "html_url").data, marker)), strlen(marker));
    int64_t run_id, job_id;
    if (str_is(json_get_str(row, "app"), "github-actions") && str_to_int(str_cut(&link, '/'), &run_id) &&
        str_starts(str_cut(&link, '/'), "job") && str_to_int(link, &job_id)) {
        json_set(row, "run_id", json_new_int(arena, run_id));
        json_set(row, "job_id", json_new_int(arena, job_id));
    }
    adapt_state(arena, row, out);
}

static void adapt_run(struct arena *arena, struct json *row, struct json *out)
{
    run_set_key(arena, row);
    adapt_state(arena, row, out);
}

static bool same_suite(const struct json *a, const struct json *b)
{
    return json_get(a, "suite") && json_get_int(a, "suite") == json_get_int(b, "suite");
}

static bool is_among(const struct verdict *verdict, const struct json *row)
{
    for (size_t i = 0; i < verdict->count; i++)
        if (verdict->checks[i] == row)
            return true;
    return false;
}

/* Names a check after its run, so that a later run of the workflow replaces it. False if it no longer counts. */
static bool join_run(struct arena *arena, struct json *check, const struct json *run, const struct verdict *newest)
{
    enum bucket bucket = state_bucket(check);
    const char *name = json_get_str(check, "name").data, *ended = json_get_cstr(check, "completed_at");
    bool awaits_rerun =
        state_bucket(run) == BUCKET_PENDING && ended && strcmp(ended, json_get_str(run, "started_at").data) < 0;
    if ((bucket == BUCKET_CANCEL && !is_among(newest, run)) ||
        (awaits_rerun && (bucket == BUCKET_FAIL || bucket == BUCKET_CANCEL)))
        return false;
    /* Being skipped later does not undo a failure. */
    row_set(arena, check, "key",
            arena_printf(arena, "%s / %s%s", json_get_cstr(run, "key"), name, bucket == BUCKET_SKIPPING ? "\n" : ""));
    row_set(
        arena, check, "name",
        arena_printf(arena, "%s / %s (%s)", json_get_str(run, "workflow").data, name, json_get_str(run, "event").data));
    return true;
}

/* A job has no check run until the jobs that it needs are done, and a run that cannot start has none at all. */
static struct json *join_runs(struct arena *arena, struct json *checks, const struct json *runs)
{
    struct verdict newest = verdict_on(arena, runs);
    struct json *joined = json_new(arena, JSON_ARRAY);
    for (struct json *check = checks->first, *after; check; check = after) {
        after = check->next;
        const struct json *run = runs->first;
        while (run && !same_suite(run, check))
            run = run->next;
        if (!run || join_run(arena, check, run, &newest))
            json_append(joined, check);
    }
    struct verdict all = verdict_on(arena, joined);
    for (size_t i = 0; i < newest.count; i++) {
        size_t in[BUCKET_COUNT] = {0};
        for (size_t k = 0; k < all.count; k++)
            in[state_bucket(all.checks[k])] += same_suite(all.checks[k], newest.checks[i]);
        if (run_needs_own_check(newest.checks[i], in))
            json_append(joined, check_for_run(arena, newest.checks[i]));
    }
    return joined;
}

static const struct pull_query pull_queries[] = {
    {"open", "state=open"},
    {"closed", "state=closed"},
    {"merged", "state=closed", .too_wide = true},
    {"all", "state=all"},
    {"oldest", "sort=created&direction=asc"},
    {"recentupdate", "sort=updated&direction=desc"},
    {"leastupdate", "sort=updated&direction=asc"},
    {"mostcomment", "sort=popularity&direction=desc"},
    {"leastcomment", "sort=popularity&direction=asc"},
    {0},
};

/* A 304 for a full last page does not say that another has begun, so notes are read until a page is short. */
static const struct pull_adapter pulls = {
    .pull = {"~/pulls/{index}", &view_pull, adapt_pull},
    .open_pulls = {"~/pulls?state=open&sort=updated&direction=desc&head={owner_branch}", &view_pull_head},
    .closed_pulls = {"~/pulls?state=closed&sort=updated&direction=desc&head={owner_branch}", &view_pull_head},
    .files = {"~/pulls/{index}/files", &view_file},
    .diff = {"~/pulls/{index}", .headers = "Accept: application/vnd.github.diff\r\n"},
    .notes = {{"~/issues/{index}/comments", &view_plain_comment, adapt_plain_comment, .ignore_total = true},
              {"~/pulls/{index}/reviews", &view_review, adapt_review, .ignore_total = true},
              {"~/pulls/{index}/comments", &view_inline, adapt_inline, .ignore_total = true}},
};

static const struct directory_adapter directory = {
    .repository = {"~", &view_repository},
    .repositories = {"/user/repos", &view_listed_repository},
    .own_repositories = {"/user/repos?affiliation=owner", &view_listed_repository},
    .group_repositories = {"/orgs/{username}/repos?sort=full_name", &view_listed_repository},
    .user_repositories = {"/users/{username}/repos", &view_listed_repository},
    .pulls = {"~/pulls", &view_listed_pull, adapt_pull},
    .pull_queries = pull_queries,
    .labels = {"~/labels", &view_label},
    .milestones = {"~/milestones?state=all", &view_milestone},
};

const struct adapter adapter_github = {
    .name = "GitHub",
    .pulls = &pulls,
    .directory = &directory,
    .self = {"/user", &view_self},
    .commit = {"~/commits/{ref}?per_page=1", &view_commit}, /* a page of its files */
    .default_ref = "HEAD",
    .checks = {{"~/commits/{sha}/check-runs?filter=latest", &view_check_run, adapt_check_run, "check_runs"},
               {"~/commits/{sha}/status", &view_status, adapt_status, "statuses", .ignore_total = true}},
    .join_runs = join_runs,
    .runs = {"~/actions/runs?head_sha={head_sha}&exclude_pull_requests=true", &view_run, adapt_run, "workflow_runs"},
    .run = {"~/actions/runs/{run_id}", &view_run, adapt_run},
    .jobs = {"~/actions/runs/{run_id}/jobs?filter=latest", &view_job, adapt_state, "jobs"},
    .job = {"~/actions/jobs/{job_id}", &view_job, adapt_state},
    .log = {"~/actions/jobs/{job_id}/logs"},
};
