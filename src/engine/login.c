#include "engine/login.h"

#include <stdlib.h>

#include "base/loop.h"
#include "base/secrets.h"
#include "workspace/cli_token.h"

#define MAX_OUTPUT (16 * KIB)

/* A locked keyring can keep a program waiting. */
enum { PATIENCE_MS = 20000 };

/* One run of a program, which every call that needs that forge's token waits for. Two runs at once could both spend
 * one refresh token, and the forge would then end the user's login. */
struct lookup {
    struct list link, waiters;
    struct arena arena;
    struct engine *engine; /* retained, which keeps the forge alive */
    struct forge *forge;
    struct process *process;
    struct buf *output;
    struct timer patience;
    bool may_renew;
};

struct waiter {
    struct op op;
    struct list link;
    struct lookup *lookup;
};

static struct list lookups = {&lookups, &lookups};

bool login_applies(const struct call *call)
{
    return cli_token_lender(call->forge->connection) != PROGRAM_NONE && !call->forge->parent &&
           !call->caller->forge_token;
}

/* `problem` is NULL when the calls can go on. */
static void finish(struct lookup *lookup, const char *problem)
{
    list_remove(&lookup->link);
    for (struct list *link; (link = list_shift(&lookup->waiters));) {
        struct op *op = &CONTAINER_OF(link, struct waiter, link)->op;
        if (problem)
            call_fail(op->call, "The connection cannot be used: %s.", problem);
        op_end(op);
    }
    timer_free(&lookup->patience);
    arena_free(&lookup->arena);
    engine_release(lookup->engine);
    free(lookup);
}

static bool on_output(void *context, struct str bytes)
{
    struct lookup *lookup = context;
    buf_add(lookup->output, str_head(bytes, MAX_OUTPUT - lookup->output->len));
    return true;
}

static void on_answered(void *context, int status, struct str errors)
{
    struct lookup *lookup = context;
    struct forge *forge = lookup->forge;
    struct str token = cli_token_result(&lookup->arena, forge->connection, status, buf_str(lookup->output));
    if (token.len == 0)
        forge->borrowed_token = NULL;
    else if (!str_is(token, forge->borrowed_token))
        forge->borrowed_token = secrets_keep(&forge->arena, token);
    bool usable = forge->borrowed_token || !(forge->from_workspace || forge->connection->renewer);
    finish(lookup, usable ? NULL : cli_token_problem(&lookup->arena, forge->connection, status, errors));
}

static void ask_program(struct lookup *lookup)
{
    static const struct process_handler handler = {on_output, on_answered};
    struct process_options options = cli_token_options(&lookup->arena, lookup->forge->connection);
    lookup->output->len = 0;
    lookup->may_renew = lookup->forge->connection->renewer != PROGRAM_NONE;
    lookup->process = process_start(&options, &handler, lookup);
}

/* If the renewal failed, the forge refuses the old token and says why. */
static void on_renewed(void *lookup, int status, struct str errors)
{
    (void)status;
    (void)errors;
    ask_program(lookup);
}

static void give_up(void *context)
{
    struct lookup *lookup = context;
    process_cancel(lookup->process);
    finish(lookup, arena_printf(&lookup->arena, "%s gave no token within %d s; its keyring may be locked",
                                cli_token_program(lookup->forge->connection), PATIENCE_MS / 1000));
}

static struct lookup *lookup_for(struct call *call)
{
    static const struct process_handler renewal_handler = {on_output, on_renewed};
    list_each (link, &lookups)
        if (CONTAINER_OF(link, struct lookup, link)->forge == call->forge)
            return CONTAINER_OF(link, struct lookup, link);
    struct lookup *lookup = NEW(struct lookup);
    *lookup = (struct lookup){.engine = engine_retain(call->engine), .forge = call->forge, .may_renew = true};
    lookup->output = arena_buf(&lookup->arena);
    list_init(&lookup->waiters);
    list_append(&lookups, &lookup->link);
    timer_start(&lookup->patience, PATIENCE_MS, give_up, lookup);
    struct process_options renewal = cli_token_renewal(&lookup->arena, call->forge->connection);
    if (renewal.argv)
        lookup->process = process_start(&renewal, &renewal_handler, lookup);
    else
        ask_program(lookup);
    return lookup;
}

/* A program that may be renewing a login is left to finish: stopped halfway, it would lose the new refresh token. */
static void stop_waiting(struct op *op)
{
    struct waiter *waiter = CONTAINER_OF(op, struct waiter, op);
    list_remove(&waiter->link);
    if (list_empty(&waiter->lookup->waiters) && !waiter->lookup->may_renew)
        give_up(waiter->lookup);
}

struct next login_ask(struct call *call)
{
    struct waiter *waiter = CALL_STATE(call, struct waiter);
    waiter->lookup = lookup_for(call);
    list_append(&waiter->lookup->waiters, &waiter->link);
    op_begin(call, &waiter->op, stop_waiting);
    return done();
}
