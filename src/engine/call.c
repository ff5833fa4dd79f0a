#include "engine/call.h"

#include <inttypes.h>

#include "engine/params.h"

void call_abort(struct call *call)
{
    for (struct list *link; (link = list_shift(&call->ops));) {
        struct op *op = CONTAINER_OF(link, struct op, link);
        op->cancel(op);
    }
    deferred_cancel(&call->wake);
    timer_free(&call->deadline);
}

static void advance(void *context)
{
    struct call *call = context;
    while (!call->outcome.error && list_empty(&call->ops) && call->successor) {
        call->successor = call->successor(call).step;
        if (deferred_is_pending(&call->wake))
            return;
    }
    if (call->outcome.error || list_empty(&call->ops)) {
        call_abort(call);
        call->on_end(call);
    }
}

void call_launch(struct call *call, step *first, void (*on_end)(struct call *call))
{
    call->successor = first;
    call->on_end = on_end;
    list_init(&call->ops);
    loop_soon(&call->wake, advance, call);
}

struct next call_yield(struct call *call, step *successor)
{
    loop_yield(&call->wake, advance, call);
    return then(successor);
}

struct next call_fail_with(struct call *call, const struct outcome *outcome)
{
    if (!call->outcome.error)
        call->outcome = *outcome;
    loop_soon(&call->wake, advance, call);
    return done();
}

struct next call_fail(struct call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct outcome outcome = {arena_vprintf(call->arena, format, arguments)};
    va_end(arguments);
    return call_fail_with(call, &outcome);
}

static void on_deadline(void *context)
{
    struct call *call = context;
    const char *advice =
        call->tool->effect == EFFECT_READ ? "" : " The outcome is unknown: read the current state before trying again.";
    call_fail(call, "%s gave up waiting after %" PRIu64 " s.%s", call->tool->name, call->deadline_ms / 1000, advice);
    call->outcome.retryable = true;
}

void call_give_up_after(struct call *call, uint64_t ms)
{
    call->deadline_ms = ms;
    timer_start(&call->deadline, ms, on_deadline, call);
}

void op_begin(struct call *call, struct op *op, void (*cancel)(struct op *op))
{
    op->call = call;
    op->cancel = cancel;
    list_append(&call->ops, &op->link);
}

void op_end(struct op *op)
{
    list_remove(&op->link);
    if (list_empty(&op->call->ops))
        loop_soon(&op->call->wake, advance, op->call);
}

void op_fail(struct op *op, const struct outcome *failure, struct outcome *optional)
{
    if (optional)
        *optional = *failure;
    else
        call_fail_with(op->call, failure);
    op_end(op);
}

struct sleep {
    struct op op;
    struct timer timer;
};

static void cancel_sleep(struct op *op)
{
    timer_free(&CONTAINER_OF(op, struct sleep, op)->timer);
}

static void on_slept(void *op)
{
    cancel_sleep(op);
    op_end(op);
}

void call_sleep(struct call *call, uint64_t ms)
{
    struct sleep *sleep = ARENA_NEW(call->arena, struct sleep);
    op_begin(call, &sleep->op, cancel_sleep);
    timer_start(&sleep->timer, ms, on_slept, &sleep->op);
}

static void cancel_child(struct op *op)
{
    struct call *child = CONTAINER_OF(op, struct call, as_op);
    call_abort(child);
    arena_free(&child->own_arena);
}

static void on_child_end(struct call *child)
{
    struct outcome outcome = child->outcome;
    if (outcome.error) {
        outcome.error = arena_cstr(child->as_op.call->arena, str_of(outcome.error));
        op_fail(&child->as_op, &outcome, child->report_to);
    } else {
        op_end(&child->as_op);
    }
    arena_free(&child->own_arena);
}

static struct call *start_child(struct call *call, struct call *child, step *first, void *state,
                                struct outcome *optional)
{
    memcpy(child, call, offsetof(struct call, as_op));
    child->state = state;
    child->report_to = optional;
    if (optional)
        *optional = (struct outcome){0};
    op_begin(call, &child->as_op, cancel_child);
    call_launch(child, first, on_child_end);
    return child;
}

struct call *call_spawn(struct call *call, step *first, void *state, struct outcome *optional)
{
    return start_child(call, ARENA_NEW(call->arena, struct call), first, state, optional);
}

struct call *call_round(struct call *call, step *first, void *state, struct outcome *optional)
{
    /* The round lives in its own arena, so that many rounds leave nothing behind in the parent's. */
    struct arena arena = {0};
    struct call *round = start_child(call, ARENA_NEW(&arena, struct call), first, state, optional);
    round->own_arena = arena;
    round->arena = &round->own_arena;
    return round;
}

struct json *arg(const struct call *call, const char *name)
{
    struct json *value = json_get(call->args, name);
    return value ? value : json_get(call->defaults, name);
}

const char *arg_cstr(const struct call *call, const char *name)
{
    const struct json *value = arg(call, name);
    return value ? value->text.data : NULL;
}

struct str arg_str(const struct call *call, const char *name)
{
    return json_text(arg(call, name));
}

int64_t arg_int(const struct call *call, const char *name)
{
    return json_int(arg(call, name));
}

bool arg_is(const struct call *call, const char *name, const char *value)
{
    const struct json *given = arg(call, name);
    return given && str_is(given->text, value);
}

bool arg_bool(const struct call *call, const char *name)
{
    return arg_is(call, name, "true");
}

bool arg_cleared(const struct call *call, const char *name)
{
    json_each (cleared, arg(call, param_clear.name))
        if (str_is(cleared->text, name))
            return true;
    return false;
}

const char *call_repository(const struct call *call)
{
    const char *owner = arg_cstr(call, param_owner.name), *repo = arg_cstr(call, param_repo.name);
    return owner && repo ? arena_printf(call->arena, "%s/%s", owner, repo) : NULL;
}
