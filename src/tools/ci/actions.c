#include <inttypes.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/branches.h"
#include "ops/ci_target.h"
#include "ops/refs.h"
#include "tools/catalog.h"

enum { RUNS_AROUND_DISPATCH = 10 };

static const char *check_workflow(struct arena *arena, struct str *text)
{
    (void)arena;
    if (str_take_prefix(text, ".forgejo/") || str_take_prefix(text, ".gitea/") || str_take_prefix(text, ".github/"))
        str_take_prefix(text, "workflows/");
    return str_ends(*text, ".yml") || str_ends(*text, ".yaml") ? NULL : "a workflow's file name, such as ci.yml";
}

static const struct param param_status = {"status", .choices = WORDS("queued", "waiting", "in_progress", "completed",
                                                                     "success", "failure", "cancelled", "skipped")};
static const struct param param_event = {"event", .description = "Such as push or pull_request"};
static const struct param param_run_branch = {"branch"};
static const struct param param_head_sha = {"head_sha", .prepare = prepare_ref};
static const struct param param_workflow = {"workflow", .description = "File name, such as ci.yml",
                                            .check = check_workflow};
static const struct param param_dispatch_ref = {"ref", .description = "Branch or tag; default: the default branch"};
static const struct param param_inputs = {"inputs", PARAM_OBJECT};

struct action {
    struct runs runs; /* or other rows */
    struct response row;
    struct ci_status ci;
    struct response response;
    int64_t newest_run;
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

/* Gitea does not say which run a dispatch started, so the runs before and after it are compared. */
static void read_dispatched_runs(struct call *call)
{
    if (!forge_endpoint(call->forge, ENDPOINT_DISPATCH)->view)
        call_list(call,
                  &(struct listing){{ENDPOINT_RUNS, VARS({"event", "workflow_dispatch"}), .optional = true},
                                    .take = RUNS_AROUND_DISPATCH},
                  &STATE_OF(call, struct action)->runs.rows);
}

static struct next answer_dispatch(struct call *call)
{
    const struct action *action = STATE_OF(call, struct action);
    const struct json *started = NULL;
    size_t count = 0;
    json_each (run, action->runs.rows.json) {
        if (json_get_int(run, "id") > action->newest_run &&
            str_equal(json_get_str(run, "workflow"), arg_str(call, param_workflow.name))) {
            started = run;
            count++;
        }
    }
    struct buf *out = reply_open(call);
    json_put_bool(out, "ok", true);
    json_put(out, "ref", arg(call, param_dispatch_ref.name));
    if (action->response.json) {
        json_add_members(out, action->response.json);
    } else if (count == 1) {
        json_put(out, "run_id", json_get(started, "id"));
        json_put(out, "run_number", json_get(started, "run_number"));
    } else if (action->runs.rows.outcome.error) {
        json_put_cstr(out, "note",
                      arena_printf(call->arena, "It was started; do not repeat it. Its run could not be looked up: %s",
                                   action->runs.rows.outcome.error));
    }
    return reply_close(call);
}

static struct next find_dispatched(struct call *call)
{
    if (STATE_OF(call, struct action)->runs.rows.json)
        read_dispatched_runs(call);
    return then(answer_dispatch);
}

static struct next send_dispatch(struct call *call)
{
    struct action *action = STATE_OF(call, struct action);

    action->newest_run = json_get_int(json_first(action->runs.rows.json), "id");
    if (action->response.json)
        row_set(call->arena, call->args, param_dispatch_ref.name,
                json_get_cstr(action->response.json, "default_branch"));
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put(body, "ref", arg(call, param_dispatch_ref.name));
    json_open_at(body, "inputs", '{');
    json_each (input, arg(call, param_inputs.name)) {
        if (input->type == JSON_ARRAY || input->type == JSON_OBJECT)
            return call_fail(call, "The input %s must be a string, number or boolean. Nothing was started.",
                             quoted(call->arena, input->key));
        /* The forge takes only strings. */
        if (input->type != JSON_NULL) {
            json_key_escaped(body, input->key);
            json_add_str(body, input->text);
        }
    }
    json_close(body, '}');

    json_close(body, '}');
    post(call, NULL, buf_str(body));
    return then(find_dispatched);
}

static struct next dispatch(struct call *call)
{
    struct action *action = CALL_STATE(call, struct action);
    if (!require_endpoint(call, ENDPOINT_DISPATCH))
        return done();
    if (!arg(call, param_dispatch_ref.name))
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &action->response);
    read_dispatched_runs(call);
    return then(send_dispatch);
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
        .name = "dispatch_workflow",
        .summary = "Start an Actions workflow that has a workflow_dispatch trigger. Follow it with build_watch.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_workflow),
        .optional = PARAMS(&param_dispatch_ref, &param_inputs),
        .endpoint = ENDPOINT_DISPATCH,
        .start = dispatch,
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
