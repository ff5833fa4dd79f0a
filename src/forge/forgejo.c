#include "forge/native.h"

static const struct view view_run =
    VIEW({"id"}, {"index_in_repo", .as = "run_number"}, {"title", .as = "display_title"},
         {"workflow_id", .as = "workflow"}, {"event"}, {"trigger_event"}, {"status"},
         {"prettyref", .as = "head_branch"}, {"commit_sha", .as = "head_sha"}, {"started", FIELD_TIME, "started_at"},
         {"stopped", FIELD_TIME, "completed_at"}, {"trigger_user.login", .as = "actor"}, {"html_url"});
static const struct view view_job =
    VIEW({"id"}, {"name"}, {"status"}, {"run_id"}, {"attempt", .as = "run_attempt"}, {"runs_on", .as = "labels"});
static const struct view view_artifact =
    VIEW({"id"}, {"name"}, {"size_in_bytes"}, {"expired"}, {"run_id"}, {"archive_download_url"},
         {"created_at", FIELD_TIME}, {"expires_at", FIELD_TIME});
static const struct view view_dispatched = VIEW({"id", .as = "run_id"}, {"run_number"});

static void adapt_run(struct arena *arena, struct json *row, struct json *out)
{
    /* "event" is the webhook's, which for a schedule is a push; this is the one in the workflow's "on". */
    const char *trigger = json_get_cstr(row, "trigger_event");
    if (trigger)
        row_set(arena, row, "event", trigger);
    json_remove(row, "trigger_event");
    native_adapt_state(arena, row, out);
}

const struct adapter adapter_forgejo = {
    .name = "Forgejo",
    NATIVE_ADAPTER_MEMBERS,
    .page_log_until = {13}, /* from then on the page needs an attempt's number, which no check gives */
    .runs = {"~/actions/runs?status={status}&ref={branch_ref}&head_sha={head_sha}", &view_run, adapt_run,
             "workflow_runs", .since = {12}},
    .status_filter = native_state_word,
    .run = {"~/actions/runs/{run_id}", &view_run, adapt_run, .since = {12}},
    .jobs = {"~/actions/runs/{run_id}/jobs", &view_job, native_adapt_state, .unpaged = true, .since = {16}},
    .job = {"~/actions/jobs/{job_id}", &view_job, native_adapt_state, .since = {17}},
    .log = {"~/actions/jobs/{job_id}/logs", .since = {16}},
    .artifacts = {"~/actions/artifacts", &view_artifact, .since = {16}},
    .run_artifacts = {"~/actions/runs/{run_id}/artifacts", &view_artifact, .since = {16}},
    .dispatch = {"~/actions/workflows/{workflow}/dispatches", &view_dispatched},
    .dispatch_with = "\"return_run_info\":true",
    .cancel_run = {"~/actions/runs/{run_id}/cancel", .since = {16}},
    .rerun_run = {"~/actions/runs/{run_id}/rerun", .since = {17}},
    .rerun_job = {"~/actions/jobs/{job_id}/rerun", .since = {17}},
};
