/* The tools for runs, their jobs and their lists of artifacts. */
#include <inttypes.h>

#include "base/json_write.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/artifacts.h"
#include "ops/refs.h"
#include "ops/runs.h"
#include "tools/catalog.h"

static const char *check_branch(struct arena *arena, struct str *text)
{
    (void)arena;
    str_take_prefix(text, "refs/heads/");
    return NULL;
}

static const struct param param_status = {"status", .choices = WORDS("queued", "waiting", "in_progress", "completed",
                                                                     "success", "failure", "cancelled", "skipped")};
static const struct param param_event = {"event", .description = "Such as push or pull_request"};
static const struct param param_run_branch = {"branch", .check = check_branch};
static const struct param param_head_sha = {"head_sha", .prepare = prepare_ref};

struct action {
    struct runs runs; /* or artifacts, which are answered in the same way */
    struct run_detail run;
    struct json *artifacts;
    struct response job, response;
};

/* Writes a row that was put together here, with only these fields of an endpoint's model. */
static void add_row(struct buf *out, const struct json *row, enum endpoint_id model, field_set fields)
{
    json_open(out, '{');
    row_put_fields(out, row, model, fields);
    json_close(out, '}');
}

static struct next answer_page_of(struct call *call, const struct json *rows)
{
    field_set fields = rest_listing(call).request.fields;
    struct buf *lines = arena_buf(call->arena);
    json_each (row, rows) {
        add_row(lines, row, call->tool->endpoint, fields);
        buf_add_char(lines, '\n');
    }
    reply_open(call);
    return reply_page_of(call, buf_str(lines));
}

static struct next answer_rows(struct call *call)
{
    struct runs *runs = &STATE_OF(call, struct action)->runs;
    struct buf *out = reply_open(call);
    if (runs->only_started_jobs)
        json_put_cstr(out, "limited",
                      arena_printf(call->arena,
                                   "%s These rows are not runs but the jobs that have started. build_status and "
                                   "explain_ci_failure work by ref or pull request.",
                                   runs->only_started_jobs));
    if (runs->rows.count == 0 && arg(call, param_run_branch.name))
        json_put_cstr(out, "note",
                      "A pull request's runs may not be listed under its branch. Give the branch as head_sha.");
    return reply_page(call, &runs->rows);
}

static struct next list_runs(struct call *call)
{
    struct listing window = rest_listing(call);
    call_read_runs(call,
                   &(struct run_query){arg_cstr(call, param_status.name), arg_cstr(call, param_event.name),
                                       arg_cstr(call, param_run_branch.name), ref_commit(call, param_head_sha.name),
                                       window.skip, window.take, window.request.fields},
                   &CALL_STATE(call, struct action)->runs);
    return then(answer_rows);
}

static void read_run(struct call *call, unsigned reading)
{
    call_read_run(call, arg_int(call, param_run_id.name), reading, &CALL_STATE(call, struct action)->run);
}

static struct next answer_run(struct call *call)
{
    add_row(&call->reply->head, STATE_OF(call, struct action)->run.row, ENDPOINT_RUN, FIELDS_ALL);
    return done();
}

static struct next get_run(struct call *call)
{
    read_run(call, RUN_ALONE);
    return then(answer_run);
}

static struct next answer_jobs(struct call *call)
{
    const struct run_detail *run = &STATE_OF(call, struct action)->run;
    return run->why_no_jobs ? call_fail(call, "%s", run->why_no_jobs) : answer_page_of(call, run->jobs);
}

static struct next list_jobs(struct call *call)
{
    read_run(call, RUN_WITH_JOBS);
    return then(answer_jobs);
}

static struct next answer_job(struct call *call)
{
    int64_t id = arg_int(call, param_job_id.name);
    const struct json *job = run_detail_job(&STATE_OF(call, struct action)->run, id);
    if (!job)
        return call_fail(call, "There is no job %" PRId64 ". See list_action_run_jobs.", id);
    add_row(&call->reply->head, job, ENDPOINT_JOB, FIELDS_ALL);
    return done();
}

static struct next get_job(struct call *call)
{
    int64_t id = arg_int(call, param_job_id.name);
    if (!handle_of(call->forge, id).source)
        return rest_send(call, &(struct request){ENDPOINT_JOB});
    call_read_run(call, id, RUN_WITH_JOBS, &CALL_STATE(call, struct action)->run);
    return then(answer_job);
}

static struct next answer_page_artifacts(struct call *call)
{
    return answer_page_of(call, STATE_OF(call, struct action)->artifacts);
}

static struct next list_artifacts(struct call *call)
{
    struct action *action = CALL_STATE(call, struct action);
    int64_t run_id = arg_int(call, param_run_id.name);
    if (forge_endpoint(call->forge, ENDPOINT_PAGE_ARTIFACTS)) {
        if (!run_id)
            return call_fail(call, "%s Give run_id, to list those of one run in a public repository.",
                             forge_endpoint_denial(call->arena, call->forge, ENDPOINT_ARTIFACTS));
        call_read_page_artifacts(call, run_id, &action->artifacts);
        return then(answer_page_artifacts);
    }
    if (handle_of(call->forge, run_id).source)
        return call_fail(call, "The forge's API does not know this run by that id. Leave out run_id.");
    struct listing listing = rest_listing(call);
    if (run_id)
        listing.request.endpoint = ENDPOINT_RUN_ARTIFACTS;
    call_list(call, &listing, &action->runs.rows);
    /* An unknown run has an empty list, not a 404. */
    if (run_id && forge_endpoint(call->forge, ENDPOINT_RUN))
        call_read_run(call, run_id, RUN_ALONE, &action->run);
    return then(answer_rows);
}

static struct next answer_accepted(struct call *call)
{
    const struct action *action = STATE_OF(call, struct action);
    const struct json *new_run = json_get(action->response.json, "id"), *of_job = json_get(action->job.json, "run_id");
    struct buf *out = reply_open(call);
    json_put_bool(out, "ok", true);
    json_put(out, "run_id", new_run ? new_run : of_job ? of_job : arg(call, param_run_id.name));
    return reply_close(call);
}

static struct next post_to_woodpecker(struct call *call)
{
    struct action *action = STATE_OF(call, struct action);
    const struct var *vars = VARS({"ci_repository", action->run.ci_repository},
                                  {"run_number", json_get_cstr(action->run.row, "run_number")});
    call->forge = call->forge->ci;
    call_fetch(call, &(struct request){call->tool->endpoint, vars}, &action->response);
    return done();
}

static struct next post(struct call *call)
{
    struct action *action = STATE_OF(call, struct action);
    if (action->run.ci_repository)
        call_spawn(call, post_to_woodpecker, action, NULL);
    else
        call_fetch(call, &(struct request){call->tool->endpoint}, &action->response);
    return then(answer_accepted);
}

static bool is_woodpeckers(const struct call *call, const struct param *id)
{
    return handle_of(call->forge, arg_int(call, id->name)).source == HANDLE_WOODPECKER;
}

static struct next cancel_if_unfinished(struct call *call)
{
    const struct run_detail *detail = &STATE_OF(call, struct action)->run;
    struct state state = run_from_row(call->arena, detail->row).state;
    bool has_finished = state.bucket != BUCKET_PENDING;
    /* Gitea can call a run completed while a job still waits. */
    json_each (job, detail->ci_repository ? NULL : detail->jobs)
        has_finished &= check_from_job(job).state.bucket != BUCKET_PENDING;
    /* Forgejo would answer as if it had cancelled it. */
    if (has_finished)
        return call_fail(call, "Run %" PRId64 " has already finished (%s). Nothing was changed.",
                         arg_int(call, param_run_id.name), state.word);
    return post(call);
}

static struct next cancel_run(struct call *call)
{
    if (is_woodpeckers(call, &param_run_id) || require_endpoint(call, ENDPOINT_CANCEL_RUN))
        read_run(call, RUN_WITH_JOBS);
    return then(cancel_if_unfinished);
}

static struct next rerun_run(struct call *call)
{
    if (is_woodpeckers(call, &param_run_id))
        read_run(call, RUN_ALONE);
    else
        CALL_STATE(call, struct action);
    return then(post);
}

static struct next post_job_rerun(struct call *call)
{
    struct action *action = STATE_OF(call, struct action);
    call_fetch(call, &(struct request){ENDPOINT_RERUN_JOB, VARS({"run_id", json_get_cstr(action->job.json, "run_id")})},
               &action->response);
    return then(answer_accepted);
}

static struct next rerun_job(struct call *call)
{
    if (is_woodpeckers(call, &param_job_id))
        return call_fail(call, "Woodpecker restarts only whole pipelines: use rerun_action_run. Nothing was changed.");
    if (require_endpoint(call, ENDPOINT_RERUN_JOB))
        call_fetch(call, &(struct request){ENDPOINT_JOB}, &CALL_STATE(call, struct action)->job);
    return then(post_job_rerun);
}

static const struct tool tools[] = {
    {
        .name = "list_action_runs",
        .summary = "List Actions workflow runs, newest first.",
        .keywords = "workflow pipeline ci builds recent history",
        .optional = PARAMS(&param_status, &param_event, &param_run_branch, &param_head_sha),
        .endpoint = ENDPOINT_RUNS,
        .start = list_runs,
    },
    {
        .name = "get_action_run",
        .summary = "Read one Actions workflow run.",
        .keywords = "workflow pipeline ci build details",
        .required = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_RUN,
        .start = get_run,
    },
    {
        .name = "list_action_run_jobs",
        .summary = "List the jobs of an Actions run, with the ids that their logs are read by.",
        .keywords = "workflow pipeline ci steps",
        .required = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_RUN_JOBS,
        .start = list_jobs,
    },
    {
        .name = "get_action_job",
        .summary = "Read one job of an Actions run.",
        .keywords = "workflow ci steps details",
        .required = PARAMS(&param_job_id),
        .endpoint = ENDPOINT_JOB_LOG,
        .start = get_job,
    },
    {
        .name = "list_action_artifacts",
        .summary = "List the Actions artifacts of a repository, or of one run.",
        .keywords = "workflow ci build outputs produced",
        .optional = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_ARTIFACTS,
        .start = list_artifacts,
    },
    {
        .name = "cancel_action_run",
        .summary = "Cancel an Actions run or Woodpecker pipeline that has not finished.",
        .keywords = "stop abort kill workflow pipeline ci build running stuck",
        .effect = EFFECT_DESTRUCTIVE,
        .idempotent = true,
        .required = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_CANCEL_RUN,
        .start = cancel_run,
    },
    {
        .name = "rerun_action_run",
        .summary = "Run all the jobs of a finished Actions run or Woodpecker pipeline again.",
        .keywords = "retry restart again re workflow pipeline ci build failed",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_RERUN_RUN,
        .start = rerun_run,
    },
    {
        .name = "rerun_action_job",
        .summary = "Run one finished Actions job again.",
        .keywords = "retry restart again re flaky failed ci",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_job_id),
        .endpoint = ENDPOINT_RERUN_JOB,
        .start = rerun_job,
    },
};

const struct tool_group tools_actions = TOOL_GROUP("ci", tools);
