/*  await memory and the workspace --> policy, arguments, target --> prepare arguments, guard against publication
 *    --> guard against secrets --> lock --> the tool's steps --> mark outsiders --> fit the budget --> screen */
#include "engine/invocation.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/secrets.h"
#include "engine/arguments.h"
#include "engine/flavour.h"
#include "engine/guards/confirmation.h"
#include "engine/guards/outsiders.h"
#include "engine/guards/publication.h"
#include "engine/guards/screening.h"
#include "engine/guards/secrets.h"
#include "engine/lock.h"
#include "engine/memory.h"
#include "engine/move.h"
#include "engine/params.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "engine/target.h"

/* Backstops against a forge that trickles; the idle time-out catches one that stalls. */
enum { DEADLINE_MINUTES = 10, WAITING_DEADLINE_MINUTES = 40 };

struct invocation {
    struct arena arena; /* for what outlives the first attempt */
    struct move move;
    struct call call;
    struct invocation_request request;
    struct invocation_observer observer;
    struct reply reply;
    struct clearance clearance;
    struct memory_share memory;
    struct preparation *preparations;
    size_t preparation_count;
    bool is_admitted; /* an earlier attempt has counted towards the caller's rate limits */
};

static struct next fit_budget(struct call *call)
{
    if (call->tool->scope == SCOPE_CHECKOUT && call->tool->effect == EFFECT_READ && !call->tool->is_metadata)
        publication_note_checkout(call);
    if (call->tool->effect != EFFECT_READ && !call->tool->authored)
        withhold_written_title(call);
    reply_fit(call);
    return done();
}

static struct next mark_outsiders(struct call *call)
{
    /* The steps may have used up what they reply with, as pr_watch does its events. */
    memory_let_finish(call);
    if (!call->reply->is_error)
        call_mark_outsiders(call);
    return then(fit_budget);
}

/* Placeholders alone would pass for an edit. False after failing the call. */
static bool has_change(struct call *call)
{
    struct buf *names = arena_buf(call->arena);
    param_each (param, call->tool->optional) {
        if (json_get(call->args, param->name))
            return true;
        buf_join(names, ", ", str_of(param->name));
    }
    call_fail(call, "%s has nothing to change: an empty value counts as absent. Give one of: %s.", call->tool->name,
              buf_cstr(names));
    return false;
}

static struct next run_tool(struct call *call)
{
    if (!concerns_are_settled(call) || (call->tool->is_edit && !has_change(call)))
        return done();

    call_lock_for_tool(call_spawn(call, call->tool->start ? call->tool->start : rest_run, NULL, NULL));
    if (!tool_shows_authored_text(call->tool))
        return then(fit_budget);
    call_prefetch_writers(call);
    return then(mark_outsiders);
}

/* A tool that only runs another leaves the guards to that one. */
static bool is_guarded(const struct call *call)
{
    return call->tool->effect != EFFECT_READ && call->tool->scope != SCOPE_SERVER;
}

static struct next guard_secrets(struct call *call)
{
    const struct invocation *invocation = call->invocation;
    for (size_t i = 0; i < invocation->preparation_count; i++)
        if (invocation->preparations[i].wire)
            json_set(call->wire, invocation->preparations[i].param->name, invocation->preparations[i].wire);
    if (is_guarded(call))
        call_guard_secrets(call);
    return then(run_tool);
}

static void start_preparations(struct call *call, param_list params)
{
    struct invocation *invocation = call->invocation;
    param_each (param, params) {
        struct json *value = param->prepare ? arg(call, param->name) : NULL;
        if (value) {
            struct preparation *preparation = &invocation->preparations[invocation->preparation_count++];
            *preparation = (struct preparation){param, value};
            call_spawn(call, param->prepare, preparation, NULL);
        }
    }
}

static size_t text_size(const struct json *value)
{
    size_t size = value->text.len;
    json_each (member, value)
        size += text_size(member);
    return size;
}

static struct next prepare(struct call *call)
{
    const struct call_hooks *hooks = &call->engine->hooks;
    move_apply(call);
    const char *denial = policy_target_denial(call);
    if (!denial && hooks->admit && !call->invocation->is_admitted)
        denial = hooks->admit(hooks->context, call);
    call->invocation->is_admitted = true;
    if (denial)
        return call_fail(call, "%s", policy_refusal(call, denial));
    if (is_guarded(call) && !memory_expect(call, text_size(call->args)))
        return done();
    if (endpoint_varies(call->tool->endpoint))
        call_learn_flavour(call);
    call->invocation->preparations =
        ARENA_ARRAY(call->arena, struct preparation, call->args->count + call->defaults->count);
    start_preparations(call, call->tool->required);
    start_preparations(call, call->tool->optional);
    if (is_guarded(call))
        call_guard_write(call);
    return then(guard_secrets);
}

static struct next begin(struct call *call)
{
    const char *error = policy_tool_denial(call->engine, call->caller, call->tool);
    error = error ? error : call->invocation->request.denial;
    if (error)
        return call_fail(call, "%s", policy_refusal(call, error));
    call->defaults = json_new(call->arena, JSON_OBJECT);
    call->args = arguments_read(call->arena, call->tool, call->invocation->request.arguments, call->defaults, &error);
    if (!call->args)
        return call_fail(call, "%s", error);
    if (!cursor_parse(call->arena, json_get_str(call->args, param_cursor.name), &call->cursor))
        return call_fail(call, "The argument \"cursor\" is not one that a result gave. Pass `next` as it is, or leave "
                               "it out to start again.");

    call->wire = json_new(call->arena, JSON_OBJECT);
    return target_choose(call, prepare);
}

static struct next await_workspace(struct call *call)
{
    return target_await(call, begin);
}

static struct next await_memory(struct call *call)
{
    call_await_memory(call);
    return then(await_workspace);
}

static void free_reply(void *context)
{
    struct reply *reply = context;
    buf_free(&reply->head);
    buf_free(&reply->body);
    buf_free(&reply->question);
}

static void audit(struct invocation *invocation, bool cancelled)
{
    const struct call_hooks *hooks = &invocation->call.engine->hooks;
    if (hooks->audit)
        hooks->audit(hooks->context, &invocation->call, cancelled);
}

static void release_attempt(struct invocation *invocation)
{
    memory_release(&invocation->call);
    clearance_free(&invocation->clearance);
    free_reply(&invocation->reply);
    arena_free(invocation->call.arena);
}

static void invocation_free(struct invocation *invocation)
{
    release_attempt(invocation);
    arena_free(&invocation->arena);
    engine_release(invocation->request.engine);
    free(invocation);
}

static void launch_attempt(struct invocation *invocation);

static void on_end(struct call *call)
{
    struct invocation *invocation = call->invocation;
    struct reply *reply = &invocation->reply;
    if (invocation->move.is_due || invocation->memory.is_due) {
        invocation->move.is_due = false;
        release_attempt(invocation);
        launch_attempt(invocation);
        return;
    }
    if (call->outcome.error) {
        free_reply(reply);
        *reply = (struct reply){.is_error = true, .is_retryable = call->outcome.retryable};
        buf_add_cstr(&reply->head, call->outcome.error);
        if (invocation->clearance.is_asking)
            buf_add(&reply->question, buf_str(&invocation->clearance.question));
    }
    move_report(call);
    screen_reply(call);
    if (reply->is_error)
        log_debug("%s failed: %s", call->tool->name, buf_cstr(&reply->head));
    audit(invocation, false);
    invocation->observer.on_reply(invocation->observer.context, reply);
    invocation_free(invocation);
}

static int deadline_minutes(const struct tool *tool)
{
    /* A tool that needs no forge may be running another that waits. */
    return tool->waits || tool->scope == SCOPE_SERVER ? WAITING_DEADLINE_MINUTES : DEADLINE_MINUTES;
}

static void launch_attempt(struct invocation *invocation)
{
    const struct invocation_request *request = &invocation->request;
    struct call *call = &invocation->call;
    *call = (struct call){&call->own_arena,
                          request->engine,
                          request->caller,
                          request->tool,
                          .reply = &invocation->reply,
                          .invocation = invocation,
                          .clearance = &invocation->clearance,
                          .memory = &invocation->memory,
                          .move = &invocation->move};
    invocation->reply = (struct reply){0};
    invocation->clearance = (struct clearance){request->confirmed};
    invocation->memory = (struct memory_share){call, invocation->memory.reserved};
    call_give_up_after(call, (uint64_t)deadline_minutes(call->tool) * 60 * 1000);
    call_launch(call, await_memory, on_end);
}

struct invocation *invocation_start(const struct invocation_request *request,
                                    const struct invocation_observer *observer)
{
    struct invocation *invocation = NEW(struct invocation);
    invocation->request = *request;
    invocation->request.engine = engine_retain(request->engine);
    invocation->request.caller = caller_copy(&invocation->arena, request->caller);
    invocation->observer = *observer;
    invocation->move = (struct move){&invocation->arena, &invocation->call};
    launch_attempt(invocation);
    return invocation;
}

void invocation_cancel(struct invocation *invocation)
{
    call_abort(&invocation->call);
    audit(invocation, true);
    invocation_free(invocation);
}

void call_progress(struct call *call, const char *format, ...)
{
    const struct invocation_observer *observer = &call->invocation->observer;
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

void *call_prepared_state(const struct call *call, const struct param *param)
{
    for (size_t i = 0; i < call->invocation->preparation_count; i++)
        if (call->invocation->preparations[i].param == param)
            return call->invocation->preparations[i].state;
    return NULL;
}

bool call_was_given(const struct call *call, const char *name)
{
    return json_get_str(call->invocation->request.arguments, name).len > 0;
}

bool call_is_task(const struct call *call)
{
    return call->invocation->request.as_task;
}

bool call_is_stopping(const struct call *call)
{
    return call->engine->runtime->stopping;
}

struct inner_invocation {
    struct op op;
    struct invocation *invocation;
    struct reply *into;
};

static void cancel_inner(struct op *op)
{
    invocation_cancel(CONTAINER_OF(op, struct inner_invocation, op)->invocation);
}

static void on_inner_reply(void *context, const struct reply *reply)
{
    struct inner_invocation *inner = context;
    struct call *call = inner->op.call;
    if (inner->into == call->reply)
        free_reply(inner->into);
    else
        arena_on_free(call->arena, free_reply, inner->into);
    *inner->into = *reply;
    inner->invocation->reply = (struct reply){0};
    op_end(&inner->op);
}

static void on_inner_progress(void *context, const char *message)
{
    call_progress(((struct inner_invocation *)context)->op.call, "%s", message);
}

static void start_inner(struct call *call, const struct tool *tool, const struct json *arguments, const char *denial,
                        struct reply *into)
{
    struct inner_invocation *inner = ARENA_MAKE(call->arena, struct inner_invocation, .into = into);
    /* The other tool may write. */
    memory_let_finish(call);
    op_begin(call, &inner->op, cancel_inner);
    inner->invocation =
        invocation_start(&(struct invocation_request){call->engine, call->caller, tool, arguments, call_is_task(call),
                                                      call->clearance->confirmed, denial},
                         &(struct invocation_observer){on_inner_reply, on_inner_progress, inner});
}

void call_tool(struct call *call, const struct tool *tool, const struct json *arguments, struct reply *into)
{
    start_inner(call, tool, arguments, NULL, into);
}

void call_refuse_tool(struct call *call, const struct tool *tool, const char *denial)
{
    start_inner(call, tool, NULL, denial, call->reply);
}
