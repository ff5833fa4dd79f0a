#include <inttypes.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "forge/gitea.h"
#include "ops/ci_target.h"
#include "ops/refs.h"
#include "tools/catalog.h"
#include "tools/code/branches.h"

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
    struct found row;
    struct ci_status ci;
    struct response response;
    int64_t newest_run;
};

static struct next answer_rows(struct call *call)
{
    struct runs *runs = &((struct action *)call->state)->runs;
    const struct view *view = call->tool->view;
    field_set shown = rest_listing(call).request.fields;
    struct rows *page = &runs->found.page;
    page->text->len = 0;
    json_each (row, runs->found.json) {
        struct buf *line = arena_buf(call->arena);
        json_open(line, '{');
        json_each (member, row) {
            field_set field = view_field_named(view, member->key);
            if (!field || (field & shown))
                json_put(line, member->key.data, member);
        }
        buf_printf(page->text, "%s}\n", buf_cstr(line));
    }
    struct buf *out = reply_open(call);
    if (runs->only_started_jobs)
        json_put_cstr(out, "limited",
                      arena_printf(call->arena,
                                   "%s These rows are not runs but the jobs that have started, without ids. "
                                   "build_status and explain_ci_failure work by ref or pull request.",
                                   runs->only_started_jobs));
    reply_add_page(call, page);
    return reply_close(call);
}

static struct next list_runs(struct call *call)
{
    struct listing window;
    reply_page_window(call, &window);
    call_read_runs(call,
                   &(struct run_query){arg_cstr(call, param_status.name), arg_cstr(call, param_event.name),
                                       arg_cstr(call, param_branch.name), ref_commit(call, param_head_sha.name),
                                       window.skip, window.take},
                   &CALL_STATE(call, struct action)->runs);
    return then(answer_rows);
}

static struct next list_of_run(struct call *call, const struct source *source, const char *what)
{
    struct action *action = CALL_STATE(call, struct action);
    struct listing window;
    reply_page_window(call, &window);
    if (!require_source(call, source, what))
        return done();
    call_read_rows(call, &(struct reading){source, .skip = window.skip, .take = window.take}, &action->runs.found);
    /* An unknown run has an empty list, not a 404. */
    if (arg(call, param_run_id.name) && source_available(call->forge, &call_adapter(call)->run))
        call_read_run(call, arg_int(call, param_run_id.name), &action->row);
    return then(answer_rows);
}

static struct next list_jobs(struct call *call)
{
    return list_of_run(call, &call_adapter(call)->jobs, "list a run's jobs");
}

static struct next list_artifacts(struct call *call)
{
    const struct adapter *adapter = call_adapter(call);
    return list_of_run(call, arg(call, param_run_id.name) ? &adapter->run_artifacts : &adapter->artifacts,
                       "list artifacts");
}

static struct next answer_row(struct call *call)
{
    json_add(&call->reply->head, ((struct action *)call->state)->row.json);
    return done();
}

static struct next get_run(struct call *call)
{
    call_read_run(call, arg_int(call, param_run_id.name), &CALL_STATE(call, struct action)->row);
    return then(answer_row);
}

static void read_job(struct call *call)
{
    call_read_row(call, &(struct reading){&call_adapter(call)->job, .action = "read a job"},
                  &CALL_STATE(call, struct action)->row);
}

static struct next get_job(struct call *call)
{
    read_job(call);
    return then(answer_row);
}

static void post(struct call *call, const struct source *source, const struct var *vars, struct str body)
{
    struct request request = source_request(call, source, vars);
    request.route.method = HTTP_POST;
    request.body = body;
    call_fetch(call, &request, &((struct action *)call->state)->response);
}

/* Gitea does not say which run a dispatch started, so the runs before and after it are compared. */
static void read_dispatched_runs(struct call *call)
{
    const struct adapter *adapter = call_adapter(call);
    if (!adapter->dispatch_with)
        call_read_rows(call,
                       &(struct reading){&adapter->runs, VARS({"event", "workflow_dispatch"}), .optional = true,
                                         .take = RUNS_AROUND_DISPATCH},
                       &((struct action *)call->state)->runs.found);
}

static struct next answer_dispatch(struct call *call)
{
    const struct action *action = call->state;
    const struct json *started = NULL;
    size_t count = 0;
    json_each (run, action->runs.found.json) {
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
    } else if (action->runs.found.outcome.error) {
        json_put_cstr(out, "note",
                      arena_printf(call->arena, "It was started; do not repeat it. Its run could not be looked up: %s",
                                   action->runs.found.outcome.error));
    }
    return reply_close(call);
}

static struct next find_dispatched(struct call *call)
{
    if (((struct action *)call->state)->runs.found.json)
        read_dispatched_runs(call);
    return then(answer_dispatch);
}

static struct next send_dispatch(struct call *call)
{
    struct action *action = call->state;
    const struct adapter *adapter = call_adapter(call);
    action->newest_run = json_get_int(json_first(action->runs.found.json), "id");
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
    if (adapter->dispatch_with)
        json_add_raw(body, str_of(adapter->dispatch_with));
    json_close(body, '}');
    post(call, &adapter->dispatch, NULL, buf_str(body));
    return then(find_dispatched);
}

static struct next dispatch(struct call *call)
{
    struct action *action = CALL_STATE(call, struct action);
    if (!require_source(call, &call_adapter(call)->dispatch, "start a workflow"))
        return done();
    if (!arg(call, param_dispatch_ref.name))
        call_fetch(call, &(struct request){{HTTP_GET, "~"}, .view = &view_default_branch}, &action->response);
    read_dispatched_runs(call);
    return then(send_dispatch);
}

static struct next answer_accepted(struct call *call)
{
    const struct json *of_job = json_get(((struct action *)call->state)->row.json, "run_id");
    struct buf *out = reply_open(call);
    json_put_bool(out, "ok", true);
    json_put(out, "run_id", of_job ? of_job : arg(call, param_run_id.name));
    return reply_close(call);
}

static struct next send_cancel(struct call *call)
{
    const struct verdict *verdict = &((struct action *)call->state)->ci.verdict;
    /* Forgejo would answer as if it had cancelled it. */
    if (verdict_is_final(verdict))
        return call_fail(call, "Run %" PRId64 " has already finished (%s). Nothing was changed.",
                         arg_int(call, param_run_id.name), verdict_conclusion(verdict));
    post(call, &call_adapter(call)->cancel_run, NULL, STR(""));
    return then(answer_accepted);
}

static struct next cancel_run(struct call *call)
{
    if (require_source(call, &call_adapter(call)->cancel_run, "cancel a run"))
        call_read_ci_status(call, &(struct ci_target){.run_id = arg_int(call, param_run_id.name)}, false,
                            &CALL_STATE(call, struct action)->ci);
    return then(send_cancel);
}

static struct next rerun_run(struct call *call)
{
    CALL_STATE(call, struct action);
    if (require_source(call, &call_adapter(call)->rerun_run, "rerun a run"))
        post(call, &call_adapter(call)->rerun_run, NULL, STR(""));
    return then(answer_accepted);
}

static struct next send_job_rerun(struct call *call)
{
    const struct json *job = ((struct action *)call->state)->row.json;
    post(call, &call_adapter(call)->rerun_job, VARS({"run_id", json_get_cstr(job, "run_id")}), STR(""));
    return then(answer_accepted);
}

static struct next rerun_job(struct call *call)
{
    if (require_source(call, &call_adapter(call)->rerun_job, "rerun a job"))
        read_job(call);
    return then(send_job_rerun);
}

/* The routes here are Gitea's; the adapter has the ones that are sent. */
static const struct tool tools[] = {
    {
        .name = "list_action_runs",
        .summary = "List Actions workflow runs, newest first.",
        .optional = PARAMS(&param_status, &param_event, &param_run_branch, &param_head_sha),
        .route = {HTTP_GET, "~/actions/runs", {"workflow_runs"}},
        .reply = REPLY_PAGED,
        .view = &gitea_view_run,
        .start = list_runs,
        .needs_flavour = true,
    },
    {
        .name = "get_action_run",
        .summary = "Read one Actions workflow run.",
        .required = PARAMS(&param_run_id),
        .route = {HTTP_GET, "~/actions/runs/{run_id}"},
        .view = &gitea_view_run,
        .start = get_run,
        .needs_flavour = true,
    },
    {
        .name = "list_action_run_jobs",
        .summary = "List the jobs of an Actions run, with the ids that their logs are read by.",
        .required = PARAMS(&param_run_id),
        .route = {HTTP_GET, "~/actions/runs/{run_id}/jobs", {"jobs"}},
        .reply = REPLY_PAGED,
        .view = &gitea_view_job,
        .start = list_jobs,
        .needs_flavour = true,
    },
    {
        .name = "get_action_job",
        .summary = "Read one job of an Actions run.",
        .required = PARAMS(&param_job_id),
        .route = {HTTP_GET, "~/actions/jobs/{job_id}"},
        .view = &gitea_view_job,
        .start = get_job,
        .needs_flavour = true,
    },
    {
        .name = "list_action_artifacts",
        .summary = "List the Actions artifacts of a repository, or of one run.",
        .optional = PARAMS(&param_run_id),
        .route = {HTTP_GET, "~/actions/runs/{run_id}/artifacts", {"artifacts"}},
        .reply = REPLY_PAGED,
        .view = &gitea_view_artifact,
        .start = list_artifacts,
        .needs_flavour = true,
    },
    {
        .name = "dispatch_workflow",
        .summary = "Start an Actions workflow that has a workflow_dispatch trigger. Follow it with build_watch.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_workflow),
        .optional = PARAMS(&param_dispatch_ref, &param_inputs),
        .route = {HTTP_POST, "~/actions/workflows/{workflow}/dispatches"},
        .start = dispatch,
        .needs_flavour = true,
    },
    {
        .name = "cancel_action_run",
        .summary = "Cancel an Actions run that has not finished.",
        .effect = EFFECT_DESTRUCTIVE,
        .idempotent = true,
        .required = PARAMS(&param_run_id),
        .route = {HTTP_POST, "~/actions/runs/{run_id}/cancel"},
        .start = cancel_run,
        .needs_flavour = true,
    },
    {
        .name = "rerun_action_run",
        .summary = "Run all the jobs of a finished Actions run again.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_run_id),
        .start = rerun_run,
        .needs_flavour = true,
    },
    {
        .name = "rerun_action_job",
        .summary = "Run one finished Actions job again.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_job_id),
        .start = rerun_job,
        .needs_flavour = true,
    },
};

const struct tool_group tools_actions = TOOL_GROUP("ci", tools);
