#include "engine/child.h"

#include "engine/checkout.h"

#define MAX_KEPT_OUTPUT (32 * MIB)

struct child_op {
    struct op op;
    struct process *process;
    struct child *child;
    const char *command;
};

static void cancel(struct op *op)
{
    process_cancel(CONTAINER_OF(op, struct child_op, op)->process);
}

static bool on_output(void *context, struct str bytes)
{
    struct child_op *running = context;
    struct child *child = running->child;
    if (child->on_output && child->on_output(child->context, bytes))
        return true;
    if (!child->on_output) {
        buf_add(child->output, bytes);
        if (child->output->len <= MAX_KEPT_OUTPUT)
            return true;
        call_fail(running->op.call, "git %s wrote more than 32 MiB. Narrow the request.", running->command);
    }
    op_end(&running->op);
    return false;
}

static void on_ended(void *context, int status, struct str errors)
{
    struct child_op *running = context;
    struct call *call = running->op.call;
    struct child *child = running->child;
    child->status = status;
    child->errors = arena_cstr(call->arena, errors);
    if (status != 0 && !child->optional)
        call_fail(call, "git %s failed: %s", running->command,
                  errors.len > 0 ? child->errors : arena_printf(call->arena, "it ended with status %d.", status));
    op_end(&running->op);
}

void call_git(struct call *call, enum git_mode mode, const char *const *arguments, struct str input,
              struct child *child)
{
    static const struct process_handler handler = {on_output, on_ended};
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    if (!checkout || checkout->problem) {
        call_fail(call, "The checkout cannot be used: %s", checkout ? checkout->problem : "it is gone.");
        return;
    }
    struct process_options options = git_options(call->arena, checkout, mode, arguments);
    options.input = input;
    struct child_op *running = ARENA_MAKE(call->arena, struct child_op, .child = child,
                                          .command = arena_cstr(call->arena, str_of(*arguments)));
    child->output = arena_buf(call->arena);
    child->status = 0;
    child->errors = "";
    op_begin(call, &running->op, cancel);
    running->process = process_start(&options, &handler, running);
}

const char *child_text(struct call *call, const struct child *child)
{
    return arena_cstr(call->arena, str_trim(buf_str(child->output)));
}
