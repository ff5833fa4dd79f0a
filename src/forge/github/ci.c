#include "forge/checks.h"
#include "forge/dialect.h"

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
         {"output.summary", .as = "summary"}, {"output.annotations_count", .as = "annotations"}, {"html_url"},
         {"details_url"}, {"check_suite.id", .as = "suite"}, {"app.slug"});
static const struct view view_run = VIEW(
    {"id"}, {"run_number"}, {"display_title"}, {"path", .as = "workflow", .convert = convert_workflow}, {"event"},
    {"status"}, {"conclusion"}, {"head_branch"}, {"head_sha"}, {"actor.login"}, {"run_started_at", .as = "started_at"},
    {"updated_at", .as = "completed_at"}, {"html_url"}, {"check_suite_id", .as = "suite"});
static const struct view view_job = VIEW({"id"}, {"run_id"}, {"name"}, {"status"}, {"conclusion"}, {"head_sha"},
                                         {"started_at"}, {"completed_at"}, {"html_url"});

static const struct view view_annotation = VIEW({"path"}, {"start_line"}, {"annotation_level"}, {"message"});
static const struct view view_protection =
    VIEW({"protection.required_status_checks.enforcement_level", .as = "enforcement"},
         {"protection.required_status_checks.contexts", .as = "required"});
static const struct view view_rule = VIEW({"parameters.required_status_checks.context", .as = "required"});

static void adapt_protection(struct arena *arena, struct json *row)
{
    (void)arena;
    if (str_is(json_get_str(row, "enforcement"), "off"))
        json_remove(row, "required");
}

static void adapt_state(struct arena *arena, struct json *row)
{
    static const char *const states[][2] = {{"requested", "queued"}, {"pending", "queued"}, {0}};
    state_set(arena, row, word_translated(states, state_word(row)));
}

static void adapt_status(struct arena *arena, struct json *row)
{
    row_set(arena, row, "series", "status");
    row_set(arena, row, "status", json_get_cstr(row, "state"));
    adapt_state(arena, row);
}

static void adapt_check_run(struct arena *arena, struct json *row)
{
    static const char marker[] = "/actions/runs/";
    /* Jobs of different workflows often share a name. */
    row_set(arena, row, "series", json_get_cstr(row, "suite"));
    /* A workflow can also post check runs that are no jobs; those link elsewhere. */
    struct str link = str_skip(str_of(strstr(json_get_str(row, "html_url").data, marker)), strlen(marker));
    int64_t run_id, job_id;
    if (str_is(json_get_str(row, "app"), "github-actions") && str_to_int(str_cut(&link, '/'), &run_id) &&
        str_starts(str_cut(&link, '/'), "job") && str_to_int(link, &job_id)) {
        json_set(row, "run_id", json_new_int(arena, run_id));
        json_set(row, "job_id", json_new_int(arena, job_id));
    } else if (json_get(row, "details_url")) {
        row_set(arena, row, "html_url", json_get_cstr(row, "details_url"));
    }
    adapt_state(arena, row);
}

/* Names a check after its run, so that a later run of the workflow replaces it. False if it no longer counts. */
static bool join_run(struct arena *arena, struct check *check, const struct run *run)
{
    enum bucket bucket = check->state.bucket;
    bool awaits_rerun =
        run->state.bucket == BUCKET_PENDING && *check->completed_at && strcmp(check->completed_at, run->started_at) < 0;
    if ((bucket == BUCKET_CANCEL && run->is_replaced) ||
        (awaits_rerun && (bucket == BUCKET_FAIL || bucket == BUCKET_CANCEL)))
        return false;
    /* Being skipped later does not undo a failure. */
    check->series = bucket == BUCKET_SKIPPING ? arena_printf(arena, "%s skipped", run->series) : run->series;
    check->name = arena_printf(arena, "%s / %s (%s)", run->workflow, check->name, run->event);
    check->may_fail = check->job_id && run->state.bucket == BUCKET_PASS;
    return true;
}

/* A job has no check run until the jobs that it needs are done, and a run that cannot start has none at all. */
void github_join_runs(struct arena *arena, const struct forge *forge, struct check_list *checks,
                      const struct run_list *runs)
{
    (void)forge;
    struct check_list joined = {0};
    size_t(*jobs_in)[BUCKET_COUNT] = arena_alloc(arena, (runs->count + 1) * sizeof *jobs_in);
    check_each (check, checks) {
        size_t at = check->suite ? 0 : runs->count;
        while (at < runs->count && runs->items[at].suite != check->suite)
            at++;
        if (at == runs->count || join_run(arena, check, &runs->items[at])) {
            checks_add(arena, &joined, *check);
            jobs_in[at][check->state.bucket]++;
        }
    }
    run_each (run, runs)
        if (!run->is_replaced && run_needs_own_check(run, jobs_in[run - runs->items]))
            checks_add(arena, &joined, check_from_run(arena, run));
    *checks = joined;
}

const struct endpoint github_ci[] = {
    {ENDPOINT_CHECK_RUNS, HTTP_GET, "~/commits/{sha}/check-runs?filter=latest", &view_check_run, LIST("check_runs"),
     .adapt = adapt_check_run},
    {ENDPOINT_STATUS_CHECKS, HTTP_GET, "~/commits/{sha}/status", &view_status, LIST("statuses", .ignore_total = true),
     .adapt = adapt_status},
    {ENDPOINT_ANNOTATIONS, HTTP_GET, "~/check-runs/{check_id}/annotations", &view_annotation, LIST()},
    {ENDPOINT_REQUIRED_CHECKS, HTTP_GET, "~/branches/{branch}", &view_protection, .adapt = adapt_protection},
    {ENDPOINT_REQUIRED_BY_RULES, HTTP_GET, "~/rules/branches/{branch}", &view_rule,
     LIST(.empty_status = HTTP_STATUS_NOT_FOUND)},
    {ENDPOINT_RUNS, HTTP_GET, "~/actions/runs?head_sha={head_sha}&exclude_pull_requests=true", &view_run,
     LIST("workflow_runs"), .adapt = adapt_state},
    {ENDPOINT_RUN, HTTP_GET, "~/actions/runs/{run_id}", &view_run, .adapt = adapt_state},
    {ENDPOINT_RUN_JOBS, HTTP_GET, "~/actions/runs/{run_id}/jobs?filter=latest", &view_job, LIST("jobs"),
     .adapt = adapt_state},
    {ENDPOINT_JOB, HTTP_GET, "~/actions/jobs/{job_id}", &view_job, .adapt = adapt_state},
    {ENDPOINT_JOB_LOG, HTTP_GET, "~/actions/jobs/{job_id}/logs"},
    {0},
};
