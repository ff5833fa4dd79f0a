#include "forge/checks.h"
#include "forge/gitlab/gitlab.h"

const struct view gitlab_view_run =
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
    VIEW(JOB_FIELDS, {"pipeline.project_id", .as = "project_id"}, {"downstream_pipeline", .view = &gitlab_view_run});

static const struct view view_status = VIEW({"id"}, {"name"}, {"status"}, {"allow_failure"}, {"description"},
                                            {"finished_at", .as = "completed_at"}, {"target_url", .as = "html_url"});
static const struct view view_pull_head = VIEW({"iid", .as = "number"}, {"sha"});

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

static void adapt_job(struct arena *arena, struct json *row)
{
    set_state(arena, row, state_word(row));
}

void gitlab_adapt_run(struct arena *arena, struct json *run)
{
    if (!json_get(run, "workflow"))
        row_set(arena, run, "workflow", "pipeline");
    /* A pipeline's name can differ each time, so it has no part in this. */
    row_set(arena, run, "series",
            arena_printf(arena, "%s %s", json_get_str(run, "event").data, json_get_str(run, "head_branch").data));
    /* GitLab leaves pipelines from these sources out of a ref's status. */
    row_set_flag(arena, run, "is_aside",
                 words_contain(WORDS("webide", "parent_pipeline", "ondemand_dast_scan", "ondemand_dast_validation",
                                     "security_orchestration_policy", "container_registry_push", "duo_workflow",
                                     "pipeline_execution_policy_schedule"),
                               json_get_str(run, "event").data));
    set_state(arena, run, state_word(run));
}

/* By default a trigger succeeds as soon as it has started its pipeline, whatever becomes of that. */
static void adapt_trigger(struct arena *arena, struct json *row)
{
    const struct json *started = json_get(row, "downstream_pipeline");
    if (started) {
        row_set(arena, row, "html_url", json_get_cstr(started, "html_url"));
        row_set(arena, row, "completed_at", json_get_cstr(started, "completed_at"));
        if (json_get_int(started, "project_id") == json_get_int(row, "project_id"))
            json_set(row, "run_id", json_new_int(arena, json_get_int(started, "id")));
    }
    set_state(arena, row, state_word(started && str_is(json_get_str(row, "status"), "success") ? started : row));
}

const struct endpoint gitlab_ci[] = {
    {ENDPOINT_RUNS, HTTP_GET, "~/pipelines?sha={head_sha}", &gitlab_view_run, LIST(), .adapt = gitlab_adapt_run},
    {ENDPOINT_RUN, HTTP_GET, "~/pipelines/{run_id}", &gitlab_view_run, .adapt = gitlab_adapt_run},
    {ENDPOINT_RUN_JOBS, HTTP_GET, "~/pipelines/{run_id}/jobs", &view_job, LIST(), .adapt = adapt_job},
    {ENDPOINT_RUN_TRIGGERS, HTTP_GET, "~/pipelines/{run_id}/bridges", &view_trigger, LIST(), .adapt = adapt_trigger},
    {ENDPOINT_RUN_TRIGGER_JOBS, HTTP_GET, "~/pipelines/{run_id}/trigger_jobs", &view_trigger, LIST(),
     .adapt = adapt_trigger},
    /* Its jobs again, and the statuses that outside systems posted, which are not among its jobs. */
    {ENDPOINT_RUN_STATUSES, HTTP_GET, "~/repository/commits/{sha}/statuses?pipeline_id={run_id}", &view_status, LIST(),
     .adapt = adapt_job},
    {ENDPOINT_PULLS_WITH_COMMIT, HTTP_GET, "~/repository/commits/{sha}/merge_requests", &view_pull_head, LIST()},
    {ENDPOINT_JOB, HTTP_GET, "~/jobs/{job_id}", &view_job, .adapt = adapt_job},
    {ENDPOINT_JOB_LOG, HTTP_GET, "~/jobs/{job_id}/trace"},
    {0},
};
