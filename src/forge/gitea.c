#include "forge/gitea.h"

#include "forge/native.h"

/* "ci.yml@refs/heads/main" */
static struct str convert_workflow(struct str path, struct buf *scratch)
{
    (void)scratch;
    return str_cut(&path, '@');
}

const struct view gitea_view_run =
    VIEW({"id", FIELD_ID}, {"run_number", FIELD_BRIEF}, {"display_title", FIELD_BRIEF},
         {"path", FIELD_BRIEF, "workflow", .convert = convert_workflow}, {"event", FIELD_BRIEF},
         {"status", FIELD_BRIEF}, {"conclusion", FIELD_BRIEF}, {"head_branch", FIELD_BRIEF}, {"head_sha", FIELD_BRIEF},
         {"started_at", FIELD_BRIEF | FIELD_TIME}, {"completed_at", FIELD_TIME}, {"trigger_actor.login", .as = "actor"},
         {"html_url"});

static const struct view view_step = VIEW({"name"}, {"status"}, {"conclusion"});

const struct view gitea_view_job =
    VIEW({"id", FIELD_ID}, {"name", FIELD_BRIEF}, {"status", FIELD_BRIEF}, {"conclusion", FIELD_BRIEF},
         {"started_at", FIELD_BRIEF | FIELD_TIME}, {"completed_at", FIELD_BRIEF | FIELD_TIME}, {"run_id"},
         {"run_attempt"}, {"head_sha"}, {"labels"}, {"runner_name"}, {"steps", .view = &view_step}, {"html_url"});

const struct view gitea_view_artifact =
    VIEW({"id", FIELD_ID}, {"name", FIELD_BRIEF}, {"size_in_bytes", FIELD_BRIEF}, {"expired", FIELD_BRIEF},
         {"workflow_run.id", FIELD_BRIEF, "run_id"}, {"archive_download_url", FIELD_BRIEF}, {"created_at", FIELD_TIME},
         {"expires_at", FIELD_TIME});

const struct adapter adapter_gitea = {
    .name = "Gitea",
    NATIVE_ADAPTER_MEMBERS,
    .runs = {"~/actions/runs?status={status}&event={event}&branch={branch}&head_sha={head_sha}", &gitea_view_run,
             .rows_key = "workflow_runs", .since = {1, 25}},
    .run = {"~/actions/runs/{run_id}", &gitea_view_run, .since = {1, 25}},
    .jobs = {"~/actions/runs/{run_id}/jobs", &gitea_view_job, .rows_key = "jobs", .since = {1, 25}},
    .job = {"~/actions/jobs/{job_id}", &gitea_view_job, .since = {1, 25}},
    .log = {"~/actions/jobs/{job_id}/logs", .since = {1, 24}},
    .artifacts = {"~/actions/artifacts", &gitea_view_artifact, .rows_key = "artifacts", .since = {1, 24}},
    .run_artifacts = {"~/actions/runs/{run_id}/artifacts", &gitea_view_artifact, .rows_key = "artifacts",
                      .since = {1, 24}},
    .dispatch = {"~/actions/workflows/{workflow}/dispatches", .since = {1, 24}},
    .cancel_run = {"~/actions/runs/{run_id}/cancel", .since = {1, 27}},
    .rerun_run = {"~/actions/runs/{run_id}/rerun", .since = {1, 26}},
    .rerun_job = {"~/actions/runs/{run_id}/jobs/{job_id}/rerun", .since = {1, 26}},
};
