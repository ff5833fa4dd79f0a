#include "forge/checks.h"
#include "forge/gitea/gitea.h"

/* "ci.yml@refs/heads/main" */
static struct str convert_workflow(struct str path, struct buf *scratch)
{
    (void)scratch;
    return str_cut(&path, '@');
}

static const struct view view_run =
    VIEW({"id", FIELD_ID}, {"run_number", FIELD_BRIEF}, {"display_title", FIELD_BRIEF},
         {"path", FIELD_BRIEF, "workflow", .convert = convert_workflow}, {"event", FIELD_BRIEF},
         {"status", FIELD_BRIEF}, {"conclusion", FIELD_BRIEF}, {"head_branch", FIELD_BRIEF}, {"head_sha", FIELD_BRIEF},
         {"started_at", FIELD_BRIEF | FIELD_TIME}, {"completed_at", FIELD_TIME}, {"trigger_actor.login", .as = "actor"},
         {"html_url"});
static const struct view view_step = VIEW({"name"}, {"status"}, {"conclusion"});
static const struct view view_job =
    VIEW({"id", FIELD_ID}, {"name", FIELD_BRIEF}, {"status", FIELD_BRIEF}, {"conclusion", FIELD_BRIEF},
         {"started_at", FIELD_BRIEF | FIELD_TIME}, {"completed_at", FIELD_BRIEF | FIELD_TIME}, {"run_id"},
         {"run_attempt"}, {"head_sha"}, {"labels"}, {"runner_name"}, {"steps", .view = &view_step}, {"html_url"});
static const struct view view_artifact =
    VIEW({"id", FIELD_ID}, {"name", FIELD_BRIEF}, {"size_in_bytes", FIELD_BRIEF}, {"expired", FIELD_BRIEF},
         {"workflow_run.id", FIELD_BRIEF, "run_id"}, {"archive_download_url", FIELD_BRIEF}, {"created_at", FIELD_TIME},
         {"expires_at", FIELD_TIME});
static const struct view view_status =
    VIEW({"id", FIELD_ID}, {"context", FIELD_ID}, {"status", FIELD_ID}, {"description", FIELD_BRIEF},
         {"target_url", FIELD_BRIEF}, {"created_at", FIELD_BRIEF}, {"creator.login"});
static const struct view view_check = VIEW({"id"}, {"context", .as = "name"}, {"status"}, {"description"},
                                           {"target_url", .as = "html_url"}, {"updated_at", .as = "completed_at"});
static const struct view view_task =
    VIEW({"name"}, {"run_number"}, {"display_title"}, {"workflow_id", .as = "workflow"}, {"event"}, {"status"},
         {"head_branch"}, {"head_sha"}, {"run_started_at", FIELD_TIME, "started_at"}, {"url", .as = "html_url"});
static const struct view view_workflow_file = VIEW({"path"}, {"type"});
static const char *const state_words[][2] = {
    {"waiting", "queued"}, {"blocked", "waiting"}, {"running", "in_progress"}, {"unknown", "queued"}, {0}};

void gitea_adapt_state(struct arena *arena, struct json *row, struct json *out)
{
    state_set(arena, row, word_translated(state_words, state_word(row)));
    json_append(out, row);
}

const char *gitea_state_word(const char *word)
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

static void adapt_check(struct arena *arena, struct json *row, struct json *out)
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

const struct endpoint gitea_ci[] = {
    /* The combined status holds the latest of each context, but its own state and total describe only one page. */
    {ENDPOINT_STATUS_CHECKS, HTTP_GET, "~/commits/{sha}/status", &view_check, LIST("statuses", .ignore_total = true),
     .adapt = adapt_check},
    {ENDPOINT_CHECK_RUNS, .view = &view_check, LIST()},
    /* "leastindex" is the forge's name for falling order. Its default order, by the second, does not page reliably. */
    {ENDPOINT_STATUSES, HTTP_GET, "~/commits/{ref}/statuses?sort=leastindex", &view_status, LIST()},
    {ENDPOINT_CREATE_STATUS, HTTP_POST, "~/statuses/{sha}", &view_status},
    {ENDPOINT_RUNS, HTTP_GET, "~/actions/runs?status={status}&event={event}&branch={branch}&head_sha={head_sha}",
     &view_run, LIST("workflow_runs"), .since = {1, 25}, .action = "list runs"},
    /* For those who cannot list runs: each job that has started, with its run's members but no ids. */
    {ENDPOINT_STARTED_JOBS, HTTP_GET, "~/actions/tasks", &view_task, LIST("workflow_runs"), .adapt = gitea_adapt_state},
    {ENDPOINT_RUN, HTTP_GET, "~/actions/runs/{run_id}", &view_run, .since = {1, 25}, .action = "read a run"},
    {ENDPOINT_RUN_JOBS, HTTP_GET, "~/actions/runs/{run_id}/jobs", &view_job, LIST("jobs"), .since = {1, 25},
     .action = "list a run's jobs"},
    /* The runs that a run started, as checks. */
    {ENDPOINT_RUN_TRIGGERS, .view = &view_check, LIST()},
    {ENDPOINT_JOB, HTTP_GET, "~/actions/jobs/{job_id}", &view_job, .since = {1, 25}, .action = "read a job"},
    {ENDPOINT_JOB_LOG, HTTP_GET, "~/actions/jobs/{job_id}/logs", .since = {1, 24}, .action = "read a job's log"},
    /* A page of the site, which ignores tokens and so serves only public repositories. */
    {ENDPOINT_PAGE_LOG, HTTP_GET, "^/{owner}/{repo}/actions/runs/{page_run}/jobs/{page_job}/logs"},
    {ENDPOINT_ARTIFACTS, HTTP_GET, "~/actions/artifacts", &view_artifact, LIST("artifacts"), .since = {1, 24},
     .action = "list artifacts"},
    {ENDPOINT_RUN_ARTIFACTS, HTTP_GET, "~/actions/runs/{run_id}/artifacts", &view_artifact, LIST("artifacts"),
     .since = {1, 24}, .action = "list artifacts"},
    {ENDPOINT_ARTIFACT_ZIP, HTTP_GET, "~/actions/artifacts/{id}/zip", .since = {1, 24},
     .action = "download an artifact"},
    /* {tree} is "ref:folder". A folder that does not exist is a 400. */
    {ENDPOINT_WORKFLOW_FILES, HTTP_GET, "~/git/trees/{tree}?recursive=true", &view_workflow_file,
     LIST("tree", "per_page", 1000, .empty_status = HTTP_STATUS_BAD_REQUEST)},
    {ENDPOINT_DISPATCH, HTTP_POST, "~/actions/workflows/{workflow}/dispatches", .since = {1, 24},
     .action = "start a workflow"},
    {ENDPOINT_CANCEL_RUN, HTTP_POST, "~/actions/runs/{run_id}/cancel", .since = {1, 27}, .action = "cancel a run"},
    {ENDPOINT_RERUN_RUN, HTTP_POST, "~/actions/runs/{run_id}/rerun", .since = {1, 26}, .action = "rerun a run"},
    {ENDPOINT_RERUN_JOB, HTTP_POST, "~/actions/runs/{run_id}/jobs/{job_id}/rerun", .since = {1, 26},
     .action = "rerun a job"},
    {0},
};
