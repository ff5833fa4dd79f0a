#include "forge/gitea/gitea.h"

static const struct view view_run = VIEW(
    {"id"}, {"index_in_repo", .as = "run_number"}, {"title", .as = "display_title"}, {"workflow_id", .as = "workflow"},
    {"event"}, {"trigger_event"}, {"status"}, {"prettyref", .as = "head_branch"}, {"commit_sha", .as = "head_sha"},
    {"started", FIELD_TIME, "started_at"}, {"stopped", FIELD_TIME, "completed_at"},
    {"trigger_user.login", .as = "actor"}, {"html_url"}, {"need_approval", .as = "needs_approval"});
static const struct view view_job =
    VIEW({"id"}, {"name"}, {"status"}, {"run_id"}, {"attempt", .as = "run_attempt"}, {"runs_on", .as = "labels"});
static const struct view view_artifact =
    VIEW({"id"}, {"name"}, {"size_in_bytes"}, {"expired"}, {"run_id"}, {"archive_download_url"},
         {"created_at", FIELD_TIME}, {"expires_at", FIELD_TIME});
static const struct view view_page_artifact = VIEW({"name"}, {"size", .as = "size_in_bytes"}, {"status"});
static const struct view view_dispatched = VIEW({"id", .as = "run_id"}, {"run_number"});

static void adapt_run(struct arena *arena, struct json *row)
{
    /* "event" is the webhook's, which for a schedule is a push; this is the one in the workflow's "on". */
    const char *trigger = json_get_cstr(row, "trigger_event");
    if (trigger)
        row_set(arena, row, "event", trigger);
    json_remove(row, "trigger_event");
    gitea_adapt_state(arena, row);
    /* A run that was cancelled while it waited keeps the flag. */
    if (json_get(row, "conclusion"))
        json_remove(row, "needs_approval");
}

static void adapt_page_artifact(struct arena *arena, struct json *row)
{
    row_set_flag(arena, row, "expired", str_is(json_get_str(row, "status"), "expired"));
}

static const char *encode_run_filters(struct arena *arena, struct json *query, struct json *body)
{
    (void)body;
    const char *status = json_get(query, "status") ? gitea_state_word(json_get_cstr(query, "status")) : NULL;
    json_remove(query, "status");
    if (status)
        row_set(arena, query, "status", status);
    return NULL;
}

static const char *encode_dispatch(struct arena *arena, struct json *query, struct json *body)
{
    (void)query;
    row_set_flag(arena, body, "return_run_info", true);
    return NULL;
}

const struct endpoint forgejo_ci[] = {
    {ENDPOINT_RUNS, HTTP_GET,
     "~/actions/runs?status={status}&ref={branch_ref}&head_sha={head_sha}&run_number={run_number}", &view_run,
     LIST("workflow_runs"), .since = {12}, .adapt = adapt_run, .encode = encode_run_filters},
    {ENDPOINT_RUN, HTTP_GET, "~/actions/runs/{run_id}", &view_run, .since = {12}, .adapt = adapt_run},
    {ENDPOINT_RUN_JOBS, HTTP_GET, "~/actions/runs/{run_id}/jobs", &view_job, LIST(.unpaged = true), .since = {16},
     .adapt = gitea_adapt_state},
    {ENDPOINT_JOB_LOG, HTTP_GET, "~/actions/jobs/{job_id}/logs", .since = {16, .released = true}},
    /* Version 13 put the number of an attempt into a job's links, and 15 has no CSRF token. */
    {ENDPOINT_PAGE_TOKEN, HTTP_GET, RUN_PAGE "/artifacts", .until = {15}},
    {ENDPOINT_RUN_PAGE, HTTP_POST, RUN_PAGE "/jobs/{job_index}", &gitea_view_run_page, .until = {13},
     .adapt = gitea_adapt_run_page, .only_reads = true},
    {ENDPOINT_RUN_PAGE, HTTP_POST, RUN_PAGE "/jobs/{job_index}/attempt/{attempt}", &gitea_view_run_page, .since = {13},
     .adapt = gitea_adapt_run_page, .only_reads = true},
    {ENDPOINT_PAGE_LOG, HTTP_GET, RUN_PAGE "/jobs/{job_index}/logs", .until = {13}},
    {ENDPOINT_PAGE_LOG, HTTP_GET, RUN_PAGE "/jobs/{job_index}/attempt/{attempt}/logs", .since = {13}},
    {ENDPOINT_PAGE_ARTIFACTS, HTTP_GET, RUN_PAGE "/artifacts", &view_page_artifact, LIST("artifacts", .unpaged = true),
     .until = {16}, .adapt = adapt_page_artifact},
    {ENDPOINT_PAGE_ARTIFACT_ZIP, HTTP_GET, RUN_PAGE "/artifacts/{name}", .until = {13}},
    /* From 13 this one page takes the run's id where all the others take its number. */
    {ENDPOINT_PAGE_ARTIFACT_ZIP, HTTP_GET, "^/{owner}/{repo}/actions/runs/{run_id}/artifacts/{name}", .since = {13},
     .until = {16}},
    {ENDPOINT_ARTIFACTS, HTTP_GET, "~/actions/artifacts", &view_artifact, LIST(), .since = {16}},
    {ENDPOINT_RUN_ARTIFACTS, HTTP_GET, "~/actions/runs/{run_id}/artifacts", &view_artifact, LIST(), .since = {16}},
    {ENDPOINT_ARTIFACT_ZIP, HTTP_GET, "~/actions/artifacts/{id}/zip", .since = {16}},
    {ENDPOINT_DISPATCH, HTTP_POST, "~/actions/workflows/{workflow}/dispatches", &view_dispatched,
     .encode = encode_dispatch},
    {ENDPOINT_CANCEL_RUN, HTTP_POST, "~/actions/runs/{run_id}/cancel", .since = {16, .released = true}},
    {0},
};
