#include "forge/gitea/gitea.h"
#include "forge/handles.h"
#include "forge/quirks.h"

/* "ci.yml@refs/heads/main" */
static struct str convert_workflow(struct str path, struct buf *scratch)
{
    (void)scratch;
    return str_cut(&path, '@');
}

/* Gitea gives the webhook's event, and has several of those for what a workflow knows as "pull_request". */
static struct str convert_event(struct str event, struct buf *scratch)
{
    (void)scratch;
    const char *const *parts = WORDS("pull_request_sync", "pull_request_label", "pull_request_assign",
                                     "pull_request_milestone", "pull_request_review_request");
    return words_find(parts, event) >= 0 ? STR("pull_request") : event;
}

static const struct view view_run = VIEW(
    {"id", FIELD_ID}, {"run_number", FIELD_BRIEF}, {"display_title", FIELD_BRIEF},
    {"path", FIELD_BRIEF, "workflow", .convert = convert_workflow}, {"event", FIELD_BRIEF, .convert = convert_event},
    {"status", FIELD_BRIEF}, {"conclusion", FIELD_BRIEF}, {"head_branch", FIELD_BRIEF}, {"head_sha", FIELD_BRIEF},
    {"started_at", FIELD_BRIEF | FIELD_TIME}, {"completed_at", FIELD_TIME}, {"trigger_actor.login", .as = "actor"},
    {"html_url"}, {"needs_approval", FIELD_BRIEF});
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
         {"head_branch"}, {"head_sha"}, {"run_started_at", FIELD_TIME, "started_at"},
         {"updated_at", FIELD_TIME, "completed_at"}, {"url", .as = "html_url"});
static const struct view view_workflow_file = VIEW({"path"}, {"type"});
static const struct view view_required = VIEW({"enable_status_check"}, {"status_check_contexts", .as = "required"});
static const struct view view_commit_time = VIEW({"commit.committer.date", .as = "date"});
static const struct view view_annotation = VIEW({"path"}, {"start_line"}, {"annotation_level"}, {"message"});
static const struct view view_page_job = VIEW({"name"}, {"status"});
const struct view gitea_view_run_page =
    VIEW({"state.run.link", .as = "link"}, {"state.run.title", .as = "display_title"},
         {"state.run.status", .as = "status"}, {"state.run.workflowID", .as = "workflow"},
         {"state.run.commit.link", .as = "commit_link"}, {"state.run.commit.branch.name", .as = "head_branch"},
         {"state.run.preExecutionError", .as = "description"}, {"state.run.jobs", .as = "jobs", .view = &view_page_job},
         {"state.currentJob.allAttempts.number", .as = "attempts"});
static const char *const state_words[][2] = {{"waiting", "queued"},         {"blocked", "waiting"},
                                             {"running", "in_progress"},    {"unknown", "queued"},
                                             {"cancelling", "in_progress"}, {0}};

void gitea_adapt_state(struct arena *arena, struct json *row)
{
    state_set(arena, row, word_translated(state_words, state_word(row)));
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
    json_set(row, "link_run", json_new_int(arena, run));
    json_set(row, "link_job", json_new_int(arena, job));
    return true;
}

static void adapt_check(struct arena *arena, struct json *row)
{
    const char *word = state_word(row);
    struct str description = json_get_str(row, "description");
    bool is_job = read_job_link(arena, row);
    /* Statuses have no word for a cancelled job, nor on older servers for a skipped one. */
    bool says_cancelled = str_is(description, "Has been cancelled") || str_starts(description, "Cancelled") ||
                          str_starts(description, "Canceled");
    bool is_pipeline = str_contains(json_get_str(row, "html_url"), "/pipeline/");
    if (strcmp(word, "failure") == 0 &&
        (is_job ? says_cancelled : is_pipeline && str_is(description, "Pipeline was canceled")))
        word = "cancelled";
    else if (is_job && strcmp(word, "success") == 0 && str_is(description, "Has been skipped"))
        word = "skipped";
    else if (is_job && strcmp(word, "pending") == 0 && str_is(description, "Waiting to run"))
        word = "queued";
    state_set(arena, row, strcmp(word, "pending") == 0 ? "in_progress" : word);
}

/* A protection that names no check asks for at least one, and for all to pass. */
static void adapt_required(struct arena *arena, struct json *row)
{
    if (!json_get_bool(row, "enable_status_check"))
        json_remove(row, "required");
    else if (!json_get(row, "required"))
        json_set(row, "required", json_parse(arena, STR("[\"*\"]"), NULL));
}

static void set_page_handle(struct arena *arena, struct json *row, const char *key, int64_t run, int64_t part)
{
    json_set(row, key, json_new_int(arena, handle_id((struct handle){HANDLE_PAGE, run, part})));
}

static struct str last_segment(struct str path)
{
    const char *slash = memrchr(path.data, '/', path.len);
    return slash ? str_skip(path, (size_t)(slash + 1 - path.data)) : STR("");
}

/* A started job's own id is that of one attempt, and no route takes it. */
static void adapt_task(struct arena *arena, struct json *row)
{
    gitea_adapt_state(arena, row);
    if (!json_get(row, "conclusion"))
        json_remove(row, "completed_at");
}

/* From 1.26 its link ends in its run's id. */
static void adapt_task_with_id(struct arena *arena, struct json *row)
{
    int64_t id;
    if (str_to_int(last_segment(json_get_str(row, "html_url")), &id))
        json_set(row, "run_id", json_new_int(arena, id));
    adapt_task(arena, row);
}

static void adapt_task_with_page(struct arena *arena, struct json *row)
{
    set_page_handle(arena, row, "run_id", json_get_int(row, "run_number"), 0);
    adapt_task(arena, row);
}

void gitea_adapt_run_page(struct arena *arena, struct json *row)
{
    int64_t number = 0, place = 0;
    str_to_int(last_segment(json_get_str(row, "link")), &number);
    set_page_handle(arena, row, "id", number, 0);
    json_set(row, "run_number", json_new_int(arena, number));
    json_set(row, "head_sha", json_new_str(arena, last_segment(json_get_str(row, "commit_link"))));
    json_each (job, json_get(row, "jobs")) {
        set_page_handle(arena, job, "id", number, ++place);
        set_page_handle(arena, job, "run_id", number, 0);
        gitea_adapt_state(arena, job);
    }
    gitea_adapt_state(arena, row);
}

static bool links_to(const struct check *status, const struct run *run, bool by_id)
{
    return status->link_run && status->link_run == (by_id ? run->id : run->number);
}

/* Gives a job's status the ids that tools take, and corrects its state by its run's. */
static void join_status(const struct forge *forge, struct check *status, const struct run_list *runs)
{
    bool by_id = forge_has_quirk(forge, QUIRK_LINKS_HOLD_IDS);
    const struct run *run = NULL;
    run_each (each, runs)
        if (!each->job && links_to(status, each, by_id))
            run = each;
    status->run_id = by_id ? status->link_run
                     : run ? run->id
                           : handle_id((struct handle){HANDLE_PAGE, status->link_run});
    if (by_id)
        status->job_id = status->link_job;
    else if (!run || !forge_serves_jobs(forge))
        status->job_id = handle_id((struct handle){HANDLE_PAGE, status->link_run, status->link_job + 1});
    if (run && run->state.bucket == BUCKET_CANCEL && status->state.bucket == BUCKET_PENDING) {
        status->state = run->state;
        status->description = "";
    }
    status->may_fail = run && run->state.bucket == BUCKET_PASS && forge_has_quirk(forge, QUIRK_JOBS_MAY_FAIL);
}

/* Jobs with the same workflow name and job name share one status, in which the last to report masks the others. */
static bool is_masked(const struct forge *forge, const struct check_list *checks, const struct run *run)
{
    size_t in[BUCKET_COUNT] = {0};
    bool by_id = forge_has_quirk(forge, QUIRK_LINKS_HOLD_IDS);
    check_each (check, checks)
        in[check->state.bucket] += links_to(check, run, by_id);
    /* A job that waits to be run again is still listed as it last ended. */
    return in[BUCKET_PENDING] == 0 && run_needs_own_check(run, in);
}

void gitea_join_runs(struct arena *arena, const struct forge *forge, struct check_list *checks,
                     const struct run_list *runs)
{
    check_each (check, checks)
        if (check->link_run)
            join_status(forge, check, runs);
    /* Runs of other events, such as a comment, only happen to be on the commit. A run's page does not name its event.
     */
    run_each (run, runs) {
        bool posts_no_status = words_contain(WORDS("workflow_dispatch", "schedule"), run->event);
        bool posts_statuses =
            words_contain(WORDS("push", "pull_request", "pull_request_target", "release", ""), run->event);
        if (!run->is_replaced && (posts_no_status || (posts_statuses && is_masked(forge, checks, run))))
            checks_add(arena, checks, check_from_run(arena, run));
    }
}

const struct endpoint gitea_ci[] = {
    /* The combined status holds the latest of each check, but its own state and total describe only one page. From 1.27
     * two checks can have one name. */
    {ENDPOINT_STATUS_CHECKS, HTTP_GET, "~/commits/{sha}/status", &view_check, LIST("statuses", .ignore_total = true),
     .adapt = adapt_check},
    {ENDPOINT_CHECK_RUNS, .view = &view_check, LIST()},
    {ENDPOINT_ANNOTATIONS, .view = &view_annotation, LIST()},
    /* Anybody who can read a branch can read this part of its protection. */
    {ENDPOINT_REQUIRED_CHECKS, HTTP_GET, "~/branches/{branch}", &view_required, .adapt = adapt_required},
    {ENDPOINT_REQUIRED_BY_RULES, .view = &view_required, LIST()},
    {ENDPOINT_COMMIT_TIME, HTTP_GET, "~/git/commits/{sha}?" BARE_COMMIT, &view_commit_time},
    /* "leastindex" is the forge's name for falling order. Its default order, by the second, does not page reliably. */
    {ENDPOINT_STATUSES, HTTP_GET, "~/commits/{ref}/statuses?sort=leastindex", &view_status, LIST()},
    {ENDPOINT_STATUS_HISTORY, HTTP_GET, "~/commits/{sha}/statuses?sort=leastindex", &view_check, LIST(),
     .adapt = adapt_check},
    {ENDPOINT_CREATE_STATUS, HTTP_POST, "~/statuses/{sha}", &view_status},
    {ENDPOINT_RUNS, HTTP_GET, "~/actions/runs?status={status}&event={event}&branch={branch}&head_sha={head_sha}",
     &view_run, LIST("workflow_runs"), .since = {1, 25}, .action = "list runs"},
    /* For those who cannot list runs: each job that has started, with its run's members. */
    {ENDPOINT_STARTED_JOBS, HTTP_GET, "~/actions/tasks", &view_task, LIST("workflow_runs"), .since = {1, 22},
     .until = {1, 26}, .adapt = adapt_task_with_page, .action = "list runs"},
    {ENDPOINT_STARTED_JOBS, HTTP_GET, "~/actions/tasks", &view_task, LIST("workflow_runs"), .since = {1, 26},
     .adapt = adapt_task_with_id},
    {ENDPOINT_RUN, HTTP_GET, "~/actions/runs/{run_id}", &view_run, .since = {1, 25}, .action = "read a run"},
    {ENDPOINT_RUN_JOBS, HTTP_GET, "~/actions/runs/{run_id}/jobs", &view_job, LIST("jobs"), .since = {1, 25},
     .action = "list a run's jobs"},
    /* These four are GitLab's. The runs that a run started, as checks, by an older and a newer route. */
    {ENDPOINT_RUN_TRIGGERS, .view = &view_check, LIST()},
    {ENDPOINT_RUN_TRIGGER_JOBS, .view = &view_check, LIST()},
    {ENDPOINT_RUN_STATUSES, .view = &view_check, LIST()},
    {ENDPOINT_PULLS_WITH_COMMIT, .view = &gitea_view_sha, LIST()},
    /* Woodpecker's id for the repository. */
    {ENDPOINT_CI_REPOSITORY, .view = &gitea_view_sha},
    {ENDPOINT_JOB, HTTP_GET, "~/actions/jobs/{job_id}", &view_job, .since = {1, 25}, .action = "read a job"},
    {ENDPOINT_JOB_LOG, HTTP_GET, "~/actions/jobs/{job_id}/logs", .since = {1, 24}, .action = "read a job's log"},
    /* The site's own routes ignore tokens, and so serve only public repositories. A run's page reads its state by a
     * POST, which needs the CSRF cookie that every visitor gets with any reply. From 1.26 a status's link has real ids.
     */
    {ENDPOINT_PAGE_TOKEN, HTTP_GET, "^/{owner}/{repo}/tags/list", .until = {1, 26}},
    {ENDPOINT_RUN_PAGE, HTTP_POST, RUN_PAGE "/jobs/{job_index}", &gitea_view_run_page, .until = {1, 26},
     .adapt = gitea_adapt_run_page, .only_reads = true},
    {ENDPOINT_PAGE_LOG, HTTP_GET, RUN_PAGE "/jobs/{job_index}/logs", .until = {1, 26}},
    {ENDPOINT_PAGE_ARTIFACTS, .view = &view_artifact, LIST()},
    {ENDPOINT_PAGE_ARTIFACT_ZIP},
    {ENDPOINT_ARTIFACTS, HTTP_GET, "~/actions/artifacts", &view_artifact, LIST("artifacts"), .since = {1, 24},
     .action = "list artifacts"},
    {ENDPOINT_RUN_ARTIFACTS, HTTP_GET, "~/actions/runs/{run_id}/artifacts", &view_artifact, LIST("artifacts"),
     .since = {1, 24}, .action = "list artifacts"},
    {ENDPOINT_ARTIFACT_ZIP, HTTP_GET, "~/actions/artifacts/{id}/zip", .since = {1, 24},
     .action = "download an artifact"},
    /* {tree} is "ref:folder". */
    {ENDPOINT_WORKFLOW_FILES, HTTP_GET, "~/git/trees/{tree}?recursive=true", &view_workflow_file,
     LIST("tree", "per_page", 1000)},
    {ENDPOINT_DISPATCH, HTTP_POST, "~/actions/workflows/{workflow}/dispatches", .since = {1, 24},
     .action = "start a workflow"},
    /* It was added after 1.27, by go-gitea/gitea#35382. */
    {ENDPOINT_CANCEL_RUN, HTTP_POST, "~/actions/runs/{run_id}/cancel", .since = {1, 28}, .action = "cancel a run"},
    {ENDPOINT_RERUN_RUN, HTTP_POST, "~/actions/runs/{run_id}/rerun", .since = {1, 26}, .action = "rerun a run"},
    {ENDPOINT_RERUN_JOB, HTTP_POST, "~/actions/runs/{run_id}/jobs/{job_id}/rerun", .since = {1, 26},
     .action = "rerun a job"},
    {0},
};
