#include <inttypes.h>

#include "base/json_write.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/branches.h"
#include "ops/ci_status.h"
#include "ops/refs.h"
#include "tools/catalog.h"

static const struct param param_status = {"status", .choices = WORDS("queued", "waiting", "in_progress", "completed",
                                                                     "success", "failure", "cancelled", "skipped")};
static const struct param param_event = {"event", .description = "Such as push or pull_request"};
static const struct param param_run_branch = {"branch"};
static const struct param param_head_sha = {"head_sha", .prepare = prepare_ref};

struct action {
    struct runs runs; /* or other rows */
    struct response row;
    struct ci_status ci;
    struct response response;
};

static struct next answer_rows(struct call *call)
{
    struct runs *runs = &STATE_OF(call, struct action)->runs;

    struct buf *out = reply_open(call);
    if (runs->only_started_jobs)
        json_put_cstr(out, "limited",
                      arena_printf(call->arena,
                                   "%s These rows are not runs but the jobs that have started, without ids. "
                                   "build_status and explain_ci_failure work by ref or pull request.",
                                   runs->only_started_jobs));
    reply_add_page(call, &runs->rows);
    return reply_close(call);
}

static struct next list_runs(struct call *call)
{
    struct listing window = rest_listing(call);
    call_read_runs(call,
                   &(struct run_query){arg_cstr(call, param_status.name), arg_cstr(call, param_event.name),
                                       arg_cstr(call, param_branch.name), ref_commit(call, param_head_sha.name),
                                       window.skip, window.take, window.request.fields},
                   &CALL_STATE(call, struct action)->runs);
    return then(answer_rows);
}

static struct next list_of_run(struct call *call)
{
    struct action *action = CALL_STATE(call, struct action);
    struct listing listing = rest_listing(call);
    if (listing.request.endpoint == ENDPOINT_ARTIFACTS && arg(call, param_run_id.name))
        listing.request.endpoint = ENDPOINT_RUN_ARTIFACTS;
    if (!require_endpoint(call, listing.request.endpoint))
        return done();
    call_list(call, &listing, &action->runs.rows);
    /* An unknown run has an empty list, not a 404. */
    if (arg(call, param_run_id.name) && forge_endpoint(call->forge, ENDPOINT_RUN))
        call_read_run(call, arg_int(call, param_run_id.name), &action->row);
    return then(answer_rows);
}

static void post(struct call *call, const struct var *vars, struct str body)
{
    call_fetch(call, &(struct request){call->tool->endpoint, vars, .body = body},
               &STATE_OF(call, struct action)->response);
}

static struct next answer_accepted(struct call *call)
{
    const struct json *of_job = json_get(STATE_OF(call, struct action)->row.json, "run_id");
    struct buf *out = reply_open(call);
    json_put_bool(out, "ok", true);
    json_put(out, "run_id", of_job ? of_job : arg(call, param_run_id.name));
    return reply_close(call);
}

static struct next send_cancel(struct call *call)
{
    const struct verdict *verdict = &STATE_OF(call, struct action)->ci.verdict;
    /* Forgejo would answer as if it had cancelled it. */
    if (verdict_is_final(verdict))
        return call_fail(call, "Run %" PRId64 " has already finished (%s). Nothing was changed.",
                         arg_int(call, param_run_id.name), verdict_conclusion(verdict));
    post(call, NULL, STR(""));
    return then(answer_accepted);
}

static struct next cancel_run(struct call *call)
{
    if (require_endpoint(call, ENDPOINT_CANCEL_RUN))
        call_read_ci_status(call, &(struct ci_target){.run_id = arg_int(call, param_run_id.name)}, false,
                            &CALL_STATE(call, struct action)->ci);
    return then(send_cancel);
}

static struct next rerun_run(struct call *call)
{
    CALL_STATE(call, struct action);
    post(call, NULL, STR(""));
    return then(answer_accepted);
}

static struct next send_job_rerun(struct call *call)
{
    const struct json *job = STATE_OF(call, struct action)->row.json;
    post(call, VARS({"run_id", json_get_cstr(job, "run_id")}), STR(""));
    return then(answer_accepted);
}

static struct next rerun_job(struct call *call)
{
    if (require_endpoint(call, ENDPOINT_RERUN_JOB))
        call_fetch(call, &(struct request){ENDPOINT_JOB}, &CALL_STATE(call, struct action)->row);
    return then(send_job_rerun);
}

static const struct tool tools[] = {
    {
        .name = "list_action_runs",
        .summary = "List Actions workflow runs, newest first.",
        .optional = PARAMS(&param_status, &param_event, &param_run_branch, &param_head_sha),
        .endpoint = ENDPOINT_RUNS,
        .start = list_runs,
    },
    {
        .name = "get_action_run",
        .summary = "Read one Actions workflow run.",
        .required = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_RUN,

    },
    {
        .name = "list_action_run_jobs",
        .summary = "List the jobs of an Actions run, with the ids that their logs are read by.",
        .required = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_RUN_JOBS,
        .start = list_of_run,
    },
    {
        .name = "get_action_job",
        .summary = "Read one job of an Actions run.",
        .required = PARAMS(&param_job_id),
        .endpoint = ENDPOINT_JOB,

    },
    {
        .name = "list_action_artifacts",
        .summary = "List the Actions artifacts of a repository, or of one run.",
        .optional = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_ARTIFACTS,
        .start = list_of_run,
    },
    {
        .name = "cancel_action_run",
        .summary = "Cancel an Actions run that has not finished.",
        .effect = EFFECT_DESTRUCTIVE,
        .idempotent = true,
        .required = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_CANCEL_RUN,
        .start = cancel_run,
    },
    {
        .name = "rerun_action_run",
        .summary = "Run all the jobs of a finished Actions run again.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_run_id),
        .endpoint = ENDPOINT_RERUN_RUN,
        .start = rerun_run,
    },
    {
        .name = "rerun_action_job",
        .summary = "Run one finished Actions job again.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_job_id),
        .endpoint = ENDPOINT_RERUN_JOB,
        .start = rerun_job,
    },
};

const struct tool_group tools_actions = TOOL_GROUP("ci", tools);
