/* Woodpecker's pipelines are runs, and their steps are jobs. */
#include "base/timestamp.h"
#include "forge/handles.h"

static const struct view view_repository = VIEW({"id"}, {"full_name"});
static const struct view view_step =
    VIEW({"id", .as = "step_id"}, {"pid"}, {"name"}, {"state", .as = "status"}, {"error", .as = "description"},
         {"exit_code"}, {"started", .as = "started_at"}, {"finished", .as = "completed_at"});
static const struct view view_workflow =
    VIEW({"pid"}, {"name"}, {"state"}, {"error"}, {"children", .view = &view_step});
static const struct view view_error = VIEW({"message"}, {"is_warning"});
static const struct view view_pipeline =
    VIEW({"number", .as = "run_number"}, {"message", .as = "display_title", .convert = convert_first_line}, {"event"},
         {"status"}, {"branch", .as = "head_branch"}, {"commit", .as = "head_sha"}, {"started", .as = "started_at"},
         {"finished", .as = "completed_at"}, {"author", .as = "actor"}, {"errors", .view = &view_error},
         {"workflows", .view = &view_workflow});

static void adapt_state_and_times(struct arena *arena, struct json *row)
{
    static const char *const states[][2] = {{"created", "queued"},
                                            {"pending", "queued"},
                                            {"blocked", "waiting"},
                                            {"running", "in_progress"},
                                            {"killed", "cancelled"},
                                            {"canceled", "cancelled"},
                                            {0}};
    state_set(arena, row, word_translated(states, state_word(row)));
    for (const char *const *key = WORDS("started_at", "completed_at"); *key; key++)
        if (json_get(row, *key))
            row_set(arena, row, *key, timestamp_format(arena, json_get_int(row, *key)));
}

static struct json *job_of(struct arena *arena, const struct json *run, const struct json *workflow,
                           const struct json *step)
{
    struct json *job = json_copy(arena, step);
    struct handle handle = {HANDLE_WOODPECKER, json_get_int(run, "run_number"), json_get_int(step, "pid")};
    json_set(job, "id", json_new_int(arena, handle_id(handle)));
    json_set(job, "run_id", json_new_int(arena, json_get_int(run, "id")));
    json_set(job, "link_workflow", json_new_int(arena, json_get_int(workflow, "pid")));
    row_set(arena, job, "name",
            arena_printf(arena, "%s / %s", json_get_str(workflow, "name").data, json_get_str(step, "name").data));
    if (!json_get(step, "description") && json_get(step, "exit_code"))
        row_set(arena, job, "description", arena_printf(arena, "Exit code %s", json_get_cstr(step, "exit_code")));
    /* Only its workflow's success shows that a step has "failure: ignore". */
    row_set_flag(arena, job, "allow_failure", str_is(json_get_str(workflow, "state"), "success"));
    adapt_state_and_times(arena, job);
    return job;
}

static void adapt_pipeline(struct arena *arena, struct json *row)
{
    struct json *jobs = json_new(arena, JSON_ARRAY);
    struct buf *errors = arena_buf(arena);
    json_set(row, "id",
             json_new_int(arena, handle_id((struct handle){HANDLE_WOODPECKER, json_get_int(row, "run_number")})));
    row_set(arena, row, "workflow", "woodpecker");
    json_each (error, json_get(row, "errors"))
        if (!json_get_bool(error, "is_warning"))
            buf_join(errors, "; ", json_get_str(error, "message"));
    json_each (workflow, json_get(row, "workflows")) {
        if (json_get(workflow, "error"))
            buf_join(errors, "; ", json_get_str(workflow, "error"));
        json_each (step, json_get(workflow, "children"))
            json_append(jobs, job_of(arena, row, workflow, step));
    }
    row_set(arena, row, "description", buf_cstr(errors));
    json_remove(row, "workflows");
    json_set(row, "jobs", jobs);
    adapt_state_and_times(arena, row);
}

#define PIPELINE "/repos/{ci_repository}/pipelines/{run_number}"

const struct endpoint woodpecker_ci[] = {
    {ENDPOINT_CI_REPOSITORY, HTTP_GET, "/repos/lookup/{owner}/{repo}", &view_repository},
    {ENDPOINT_RUN, HTTP_GET, PIPELINE, &view_pipeline, .adapt = adapt_pipeline},
    /* Not text: see text/step_log.h. */
    {ENDPOINT_JOB_LOG, HTTP_GET, "/repos/{ci_repository}/logs/{run_number}/{step_id}"},
    {ENDPOINT_CANCEL_RUN, HTTP_POST, PIPELINE "/cancel"},
    /* This makes a new pipeline. */
    {ENDPOINT_RERUN_RUN, HTTP_POST, PIPELINE, &view_pipeline, .adapt = adapt_pipeline},
    {0},
};
