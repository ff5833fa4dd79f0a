#include "engine/job.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/log.h"
#include "base/secrets.h"
#include "engine/arguments.h"
#include "engine/flavour.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "engine/target.h"

/* Backstops against a forge that trickles; the idle time-out catches one that stalls. */
enum { DEADLINE_MINUTES = 10, WAITING_DEADLINE_MINUTES = 40 };

struct job {
    struct call call;
    struct job_request request;
    struct job_observer observer;
    struct reply reply;
    struct preparation *preparations;
    size_t preparation_count;
};

static struct next fit_budget(struct call *call)
{
    reply_fit(call);
    return done();
}

static struct next run_tool(struct call *call)
{
    const struct job *job = call->job;
    for (size_t i = 0; i < job->preparation_count; i++)
        if (job->preparations[i].wire)
            json_set(call->wire, job->preparations[i].param->name, job->preparations[i].wire);
    call_branch(call, call->tool->start ? call->tool->start : rest_run, NULL, NULL);
    return then(fit_budget);
}

static void start_preparations(struct call *call, param_list params)
{
    struct job *job = call->job;
    param_each (param, params) {
        struct json *value = param->prepare ? arg(call, param->name) : NULL;
        if (value) {
            struct preparation *preparation = &job->preparations[job->preparation_count++];
            *preparation = (struct preparation){param, value};
            call_branch(call, param->prepare, preparation, NULL);
        }
    }
}

static struct next refuse(struct call *call, const char *obstacle)
{
    return call_fail(call, "%s was refused: %s. Nothing was done.", call->tool->name, obstacle);
}

static struct next prepare(struct call *call)
{
    const struct call_hooks *hooks = &call->engine->hooks;
    const char *obstacle = policy_target_obstacle(call);
    if (!obstacle && hooks->admit)
        obstacle = hooks->admit(hooks->context, call);
    if (obstacle)
        return refuse(call, obstacle);
    if (call->tool->needs_flavour)
        call_learn_flavour(call);
    call->job->preparations = ARENA_ARRAY(call->arena, struct preparation, call->args->count + call->defaults->count);
    start_preparations(call, call->tool->required);
    start_preparations(call, call->tool->optional);
    return then(run_tool);
}

static struct next begin(struct call *call)
{
    const char *error = policy_tool_obstacle(call->engine, call->caller, call->tool);
    if (error)
        return refuse(call, error);
    call->args = arguments_read(call->arena, call->tool, call->job->request.arguments, &error);
    if (!call->args)
        return call_fail(call, "%s", error);
    call->defaults = arguments_defaults(call->arena, call->tool);
    call->wire = json_new(call->arena, JSON_OBJECT);
    return target_choose(call, prepare);
}

static struct next await_workspace(struct call *call)
{
    return target_await(call, begin);
}

static void free_reply(void *context)
{
    struct reply *reply = context;
    buf_free(&reply->head);
    buf_free(&reply->body);
}

static void audit(struct job *job, bool cancelled)
{
    const struct call_hooks *hooks = &job->call.engine->hooks;
    if (hooks->audit)
        hooks->audit(hooks->context, &job->call, cancelled);
}

static void job_free(struct job *job)
{
    free_reply(&job->reply);
    arena_free(job->call.arena);
    engine_release(job->call.engine);
    free(job);
}

/* A token can turn up in an issue, a file or a log. The reply says so, since its text is then not verbatim. */
static void redact_result(struct reply *reply, const char *own_token)
{
    bool in_body = !reply->image_type && secrets_redact_content(&reply->body, own_token);
    if (!secrets_redact_content(&reply->head, own_token) && !in_body)
        return;
    json_reopen(&reply->head);
    json_put_cstr(
        &reply->head, "redacted",
        "A token of this server stood where [redacted] does. Do not write that text back; have the token replaced.");
    json_close(&reply->head, '}');
}

static void on_end(struct call *call)
{
    struct job *job = call->job;
    struct reply *reply = &job->reply;
    if (call->outcome.error) {
        free_reply(reply);
        *reply = (struct reply){.is_error = true};
        buf_add_cstr(&reply->head, call->outcome.error);
    }
    if (reply->is_error) {
        secrets_redact(&reply->head, call->caller->forge_token);
        log_debug("%s failed: %s", call->tool->name, buf_cstr(&reply->head));
    } else {
        redact_result(reply, call->caller->forge_token);
    }
    audit(job, false);
    job->observer.on_reply(job->observer.context, reply);
    job_free(job);
}

static int deadline_minutes(const struct tool *tool)
{
    /* A tool that needs no forge may be running another that waits. */
    return tool->waits || tool->scope == SCOPE_SERVER ? WAITING_DEADLINE_MINUTES : DEADLINE_MINUTES;
}

struct job *job_start(const struct job_request *request, const struct job_observer *observer)
{
    struct job *job = NEW(struct job);
    struct call *call = &job->call;
    job->request = *request;
    job->observer = *observer;
    call->job = job;
    call->arena = &call->own_arena;
    call->engine = engine_retain(request->engine);
    call->caller = caller_copy(call->arena, request->caller);
    call->tool = request->tool;
    call->reply = &job->reply;
    call_give_up_after(call, (uint64_t)deadline_minutes(call->tool) * 60 * 1000);
    call_launch(call, await_workspace, on_end);
    return job;
}

void job_cancel(struct job *job)
{
    call_abort(&job->call);
    audit(job, true);
    job_free(job);
}

void call_progress(struct call *call, const char *format, ...)
{
    const struct job_observer *observer = &call->job->observer;
    if (!observer->on_progress)
        return;
    struct buf message = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&message, format, arguments);
    va_end(arguments);
    secrets_redact(&message, call->caller->forge_token);
    observer->on_progress(observer->context, buf_cstr(&message));
    buf_free(&message);
}

bool call_is_task(const struct call *call)
{
    return call->job->request.as_task;
}

struct inner_job {
    struct op op;
    struct job *job;
    struct reply *into;
};

static void cancel_inner(struct op *op)
{
    job_cancel(CONTAINER_OF(op, struct inner_job, op)->job);
}

static void on_inner_reply(void *context, const struct reply *reply)
{
    struct inner_job *inner = context;
    struct call *call = inner->op.call;
    if (inner->into == call->reply)
        free_reply(inner->into);
    else
        arena_on_free(call->arena, free_reply, inner->into);
    *inner->into = *reply;
    inner->job->reply = (struct reply){0};
    op_end(&inner->op);
}

static void on_inner_progress(void *context, const char *message)
{
    call_progress(((struct inner_job *)context)->op.call, "%s", message);
}

void call_tool(struct call *call, const struct tool *tool, const struct json *arguments, struct reply *into)
{
    struct inner_job *inner = ARENA_NEW(call->arena, struct inner_job);
    inner->into = into;
    op_begin(call, &inner->op, cancel_inner);
    inner->job = job_start(&(struct job_request){call->engine, call->caller, tool, arguments, call_is_task(call)},
                           &(struct job_observer){on_inner_reply, on_inner_progress, inner});
}
