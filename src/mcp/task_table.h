/* The tasks of this process: invocations that run with no request waiting, and keep their result for a while. */
#pragma once

#include "base/loop.h"
#include "mcp/server.h"

/* The time to live counts from creation, and is longer than any invocation may run. */
enum { TASK_TTL_MS = 60 * 60 * 1000, TASKS_PER_CALLER = 100, TASKS_IN_ALL = 5000 };

struct task {
    struct list link;
    struct arena arena;
    const char *id, *owner;
    int64_t created_at, updated_at;
    struct invocation *invocation; /* NULL once the task has ended */
    struct buf message;            /* the latest progress */
    struct buf result;             /* the members of a tools/call result; empty if the task was cancelled */
    bool is_error;
    bool delivered; /* its owner has the outcome, so it may make room for another */
    struct list waiters;
    struct timer expiry;
};

/* Waits for a task's end. It is out of the task's list by the time that on_end runs. */
struct task_waiter {
    struct list link;
    void (*on_end)(struct task_waiter *waiter, struct task *task);
};

/* NULL when there is no room. The caller and the arguments are copied. */
struct task *task_start(struct engine *engine, const struct caller *caller, const struct tool *tool,
                        const struct json *arguments);
/* The caller's task after `previous`, or their first for NULL. */
struct task *task_next(struct runtime *runtime, const struct caller *caller, const struct task *previous);
/* NULL for another caller's task too. */
struct task *task_find(struct runtime *runtime, const struct caller *caller, struct str id);
/* Harmless once the task has ended. */
void task_cancel(struct task *task);
void tasks_free_all(struct runtime *runtime);
