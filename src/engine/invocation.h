/* A tool call from the outside: policy, arguments, target, preparation, the tool's steps, and the budget. */
#pragma once

#include "engine/call.h"

struct invocation_observer {
    /* The invocation and its reply are freed when this returns. */
    void (*on_reply)(void *context, const struct reply *reply);
    void (*on_progress)(void *context, const char *message); /* optional */
    void *context;
};

struct invocation_request {
    struct engine *engine;
    const struct caller *caller; /* copied */
    const struct tool *tool;
    const struct json *arguments; /* borrowed until the invocation ends; may be NULL */
    bool as_task;                 /* nobody is blocked on it, so it may wait for longer */
    const char *confirmed;        /* the questions that the person has accepted for this call, or NULL */
    const char *denial;           /* why the way in refuses the call, if policy does not; or NULL */
};

/* The observer is never called before this returns. */
struct invocation *invocation_start(const struct invocation_request *request,
                                    const struct invocation_observer *observer);
/* The observer is not called. Not for use inside its callbacks. */
void invocation_cancel(struct invocation *invocation);

/* For steps. */
void call_progress(struct call *call, const char *format, ...) PRINTF_LIKE(2);
bool call_is_task(const struct call *call);
/* Whether the process has been told to end. A tool with many writes then starts no more, and says which were made. */
bool call_is_stopping(const struct call *call);
/* Whether the caller gave the argument, as opposed to the checkout or a default. */
bool call_was_given(const struct call *call, const char *name);
/* The state that a parameter's preparation left, or NULL if the argument was not given. */
void *call_prepared_state(const struct call *call, const struct param *param);
/* An operation: another tool as an invocation of its own, through the whole of policy, as the same caller. Its reply,
 * which may be an error, is put in `into`, whose buffers then belong to the call's arena unless it is the call's own
 * reply.
 */
void call_tool(struct call *call, const struct tool *tool, const struct json *arguments, struct reply *into);

/* The same for a tool that is to be refused for this reason, so that the refusal is audited under its own name. */
void call_refuse_tool(struct call *call, const struct tool *tool, const char *denial);
