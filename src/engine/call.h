/* A tool call, as its steps see it.
 *
 * A step starts operations and returns then(successor), which runs when all of them have settled. A failed operation
 * ends the call, unless it was marked optional. Cancellation, deadline and failure all cancel what is pending, and no
 * step runs afterwards. Whatever needs releasing belongs to the arena (arena_buf, arena_on_free). */
#pragma once

#include "base/loop.h"
#include "engine/cursor.h"
#include "engine/engine.h"
#include "forge/errors.h"

struct next {
    step *step;       /* NULL: the steps are over once their operations have settled */
    const char *name; /* for the debug log */
};

#define then(successor) ((struct next){successor, #successor})

static inline struct next done(void)
{
    return (struct next){NULL};
}

struct reply {
    bool is_error;
    struct buf head; /* the first text block: compact JSON, or an error's message */
    bool has_body;
    struct buf body;        /* the second block: raw text, or an image's bytes */
    const char *image_type; /* a constant media type, when the body is an image */
    struct buf question;    /* of an error: what the person could confirm, so that the call goes through */
    bool is_screened, is_retryable;
};

/* How an operation ended. */
struct outcome {
    const char *error;   /* NULL on success */
    int status;          /* of the HTTP reply, if there was one */
    bool retryable;      /* a network blip, a rate limit or a 5xx: worth another try later */
    int64_t retry_after; /* the seconds that the forge asked for, if more than 0 */
    enum cause cause;
    const char *message; /* the forge's own words, or NULL */
};

/* Something that a call waits for. Embedded in memory that lasts until it is ended or cancelled. */
struct op {
    struct list link;
    struct call *call;
    void (*cancel)(struct op *op);
};

struct call {
    struct arena *arena;
    struct engine *engine;
    const struct caller *caller;
    const struct tool *tool;
    struct forge *forge;   /* NULL for tools that need none */
    struct json *args;     /* checked and typed; holds only real values, and owner and repo as resolved */
    struct json *defaults; /* of the parameters that have one */
    struct json *wire;     /* what preparation sends in an argument's place */
    struct cursor cursor;  /* from the argument of that name */
    struct reply *reply;
    struct etag_cache *etag_cache; /* set by steps that poll; children inherit it */

    /* The rest is the engine's. */
    struct invocation *invocation;
    struct clearance *clearance;
    struct memory_share *memory;
    struct move *move;
    struct op as_op; /* in the parent, for a child */
    void (*on_end)(struct call *call);
    struct outcome outcome, *report_to;
    struct next successor;
    void *state; /* the steps' own: see CALL_STATE */
    size_t state_size;
    const char *state_type;
    struct list ops;
    struct deferred wake;
    struct timer deadline;
    uint64_t deadline_ms;
    struct arena own_arena;
};

/* Gives the call zeroed state of that type, and returns it. */
#define CALL_STATE(call, type) ((type *)call_new_state(call, sizeof(type), #type))
/* The call's state. A sanitized build checks that every step takes it for the same type. */
#if defined(__SANITIZE_ADDRESS__)
#define STATE_OF(call, type) ((type *)call_checked_state(call, sizeof(type), #type))
#else
#define STATE_OF(call, type) ((type *)(call)->state)
#endif
void *call_new_state(struct call *call, size_t size, const char *type);
void *call_checked_state(const struct call *call, size_t size, const char *type);

/* Ends the call, or this child of it, with a tool error. May also be used from an operation's callback. */
struct next call_fail(struct call *call, const char *format, ...) PRINTF_LIKE(2);
/* The same, with the failure of an optional operation. */
struct next call_fail_with(struct call *call, const struct outcome *outcome);

/* Operations. */
void call_sleep(struct call *call, uint64_t ms);
/* Lets the loop serve others between two slices of computation. Allocates nothing. */
struct next call_yield(struct call *call, step *successor);
/* Runs a chain of steps of its own, beside the other operations; this is how steps are shared between tools. It starts
 * later, so the returned call's forge or args may still be changed, and its first step waits for any operation that is
 * started on it. With `optional`, a failure goes there. */
#define call_spawn(call, first, state, optional)                                                                       \
    call_start_child(call, then(first), state, SIZE_AT(state), optional, false)
/* A child with an arena of its own, freed when it ends: one round of polling. It copies out what it wants to keep. */
#define call_round(call, first, state, optional)                                                                       \
    call_start_child(call, then(first), state, SIZE_AT(state), optional, true)
/* A child without steps, on which to start operations. It ends when they have settled, and their failure goes to
 * `outcome` instead of ending the call. */
#define call_optional(call, outcome) call_start_child(call, done(), NULL, 0, outcome, false)
#define SIZE_AT(pointer) (sizeof *_Generic((pointer), void * : "", default : (pointer)))
struct call *call_start_child(struct call *call, struct next first, void *state, size_t state_size,
                              struct outcome *optional, bool has_own_arena);
/* Fails a call or child that is still running after this long. Not an operation: nothing waits for it. */
void call_give_up_after(struct call *call, uint64_t ms);

/* For new kinds of operation. `cancel` must release everything without calling back. */
void op_begin(struct call *call, struct op *op, void (*cancel)(struct op *op));
/* No step runs inside these. A failure goes to `optional`, or ends the call when that is NULL. */
void op_end(struct op *op);
void op_fail(struct op *op, const struct outcome *failure, struct outcome *optional);

/* For the owner of a call with no parent: it fills in the first group of fields, and frees the call in on_end. */
void call_launch(struct call *call, step *first, void (*on_end)(struct call *call));
/* Cancels everything pending. on_end does not run. */
void call_abort(struct call *call);

/* An argument, or its default; else NULL, "", 0 or false. */
struct json *arg(const struct call *call, const char *name);
const char *arg_cstr(const struct call *call, const char *name);
struct str arg_str(const struct call *call, const char *name);
int64_t arg_int(const struct call *call, const char *name);
bool arg_bool(const struct call *call, const char *name);
bool arg_is(const struct call *call, const char *name, const char *value);
/* Whether `clear` lists it. */
bool arg_cleared(const struct call *call, const char *name);
/* "owner/repo", or NULL. */
const char *call_repository(const struct call *call);
