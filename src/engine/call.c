#include "engine/call.h"

#include <assert.h>
#include <inttypes.h>

#include "base/log.h"
#include "engine/memory.h"
#include "engine/params.h"

void call_abort(struct call *call)
{
    for (struct list *link; (link = list_shift(&call->ops));) {
        struct op *op = CONTAINER_OF(link, struct op, link);
        op->cancel(op);
    }
    deferred_cancel(&call->wake);
    timer_free(&call->deadline);
    call->on_end = NULL;
}

static void advance(void *context)
{
    struct call *call = context;
    assert(call->on_end); /* No step runs after the call has ended or was cancelled. */
    while (!call->outcome.error && list_empty(&call->ops) && call->successor.step) {
        if (call->successor.name)
            log_debug("%s: step %s", call->tool->name, call->successor.name);
        call->successor = call->successor.step(call);
        if (deferred_is_pending(&call->wake))
            return;
    }
    if (call->outcome.error || list_empty(&call->ops)) {
        void (*on_end)(struct call * call) = call->on_end;
        call_abort(call);
        on_end(call);
    }
}

void call_launch(struct call *call, step *first, void (*on_end)(struct call *call))
{
    call->successor.step = first;
    call->on_end = on_end;
    list_init(&call->ops);
    loop_soon(&call->wake, advance, call);
}

struct next call_yield(struct call *call, step *successor)
{
    loop_yield(&call->wake, advance, call);
    return (struct next){successor};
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
    assert(!op->link.next); /* An operation is pending only once at a time. */
    op->call = call;
    op->cancel = cancel;
    list_append(&call->ops, &op->link);
}

void op_end(struct op *op)
{
    assert(op->link.next); /* It completes exactly once, and not after it was cancelled. */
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
    /* Starting again would make a long wait longer, and its past rounds hold no memory. */
    if (call->tool->waits)
        memory_let_finish(call);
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
        outcome.message = arena_cstr(child->as_op.call->arena, str_of(outcome.message));
        op_fail(&child->as_op, &outcome, child->report_to);
    } else {
        op_end(&child->as_op);
    }
    arena_free(&child->own_arena);
}

struct call *call_start_child(struct call *call, struct next first, void *state, size_t state_size,
                              struct outcome *optional, bool has_own_arena)
{
    /* A round lives in its own arena, so that many rounds leave nothing behind in the parent's. */
    struct arena arena = {0};
    struct call *child = ARENA_NEW(has_own_arena ? &arena : call->arena, struct call);
    memcpy(child, call, offsetof(struct call, as_op));
    child->own_arena = arena;
    child->arena = has_own_arena ? &child->own_arena : call->arena;
    child->successor = first;
    child->state = state;
    child->state_size = state_size;
    child->report_to = optional;
    if (optional)
        *optional = (struct outcome){0};
    op_begin(call, &child->as_op, cancel_child);
    call_launch(child, first.step, on_child_end);
    return child;
}

void *call_new_state(struct call *call, size_t size, const char *type)
{
    call->state_size = size;
    call->state_type = type;
    return call->state = arena_alloc(call->arena, size);
}

/* A child's state comes with only its size, and takes the name of the type that it is first read as. */
void *call_checked_state(const struct call *call, size_t size, const char *type)
{
    assert(call->state && call->state_size == size && (!call->state_type || strcmp(call->state_type, type) == 0));
    ((struct call *)call)->state_type = type;
    return call->state;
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
