/* A tool call from the outside: policy, arguments, target, preparation, the tool's steps, and the budget. */
#pragma once

#include "engine/call.h"

struct job_observer {
    /* The job and its reply are freed when this returns. */
    void (*on_reply)(void *context, const struct reply *reply);
    void (*on_progress)(void *context, const char *message); /* optional */
    void *context;
};

struct job_request {
    struct engine *engine;
    const struct caller *caller; /* copied */
    const struct tool *tool;
    const struct json *arguments; /* borrowed until the job ends; may be NULL */
    bool as_task;                 /* nobody is blocked on it, so it may wait for longer */
};

/* The observer is never called before this returns. */
struct job *job_start(const struct job_request *request, const struct job_observer *observer);
/* The observer is not called. Not for use inside its callbacks. */
void job_cancel(struct job *job);

/* For steps. */
void call_progress(struct call *call, const char *format, ...) PRINTF_LIKE(2);
bool call_is_task(const struct call *call);
/* An operation: another tool as a job of its own, through the whole of policy, as the same caller. Its reply, which
 * may be an error, is put in `into`, whose buffers then belong to the call's arena unless it is the call's own reply.
 */
void call_tool(struct call *call, const struct tool *tool, const struct json *arguments, struct reply *into);
