#include "mcp/task_table.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "crypto/crypto.h"
#include "engine/invocation.h"
#include "mcp/content.h"

enum { ID_BYTES = 16 };

static void end(struct task *task)
{
    task->invocation = NULL;
    task->updated_at = timestamp_now();
    buf_free(&task->message);
    for (struct list *link; (link = list_shift(&task->waiters));) {
        struct task_waiter *waiter = CONTAINER_OF(link, struct task_waiter, link);
        waiter->on_end(waiter, task);
    }
}

void task_cancel(struct task *task)
{
    if (!task->invocation)
        return;
    invocation_cancel(task->invocation);
    end(task);
    task->delivered = true;
}

static void task_free(void *context)
{
    struct task *task = context;
    list_remove(&task->link);

    task_cancel(task);
    timer_free(&task->expiry);
    buf_free(&task->result);
    arena_free(&task->arena);
    free(task);
}

void tasks_free_all(struct runtime *runtime)
{
    for (struct list *link; (link = list_shift(&runtime->tasks));)
        task_free(CONTAINER_OF(link, struct task, link));
}

struct task *task_next(struct runtime *runtime, const struct caller *caller, const struct task *previous)
{
    for (struct list *link = previous ? previous->link.next : runtime->tasks.next; link != &runtime->tasks;
         link = link->next) {
        struct task *task = CONTAINER_OF(link, struct task, link);
        if (strcmp(task->owner, caller->name) == 0)
            return task;
    }
    return NULL;
}

struct task *task_find(struct runtime *runtime, const struct caller *caller, struct str id)
{
    struct task *task = task_next(runtime, caller, NULL);
    while (task && !crypto_secrets_equal(str_of(task->id), id))
        task = task_next(runtime, caller, task);
    return task;
}

/* A result that nobody has read is never dropped for room: the events of a watch would be lost with it. */
static bool make_room(struct runtime *runtime, const struct caller *caller)
{
    size_t owned = 0, task_count = 0;
    list_each (link, &runtime->tasks) {
        owned += strcmp(CONTAINER_OF(link, struct task, link)->owner, caller->name) == 0;
        task_count++;
    }
    if (owned < TASKS_PER_CALLER && task_count < TASKS_IN_ALL)
        return true;
    list_each (link, &runtime->tasks) {
        struct task *task = CONTAINER_OF(link, struct task, link);
        if (task->delivered && list_empty(&task->waiters) &&
            (owned < TASKS_PER_CALLER || strcmp(task->owner, caller->name) == 0)) {
            task_free(task);
            return true;
        }
    }
    return false;
}

static void on_reply(void *context, const struct reply *reply)
{
    struct task *task = context;
    mcp_add_tool_result(&task->result, reply);
    task->is_error = reply->is_error;
    end(task);
}

static void on_progress(void *context, const char *message)
{
    struct task *task = context;
    task->message.len = 0;
    buf_add_cstr(&task->message, message);
    task->updated_at = timestamp_now();
}

struct task *task_start(struct engine *engine, const struct caller *caller, const struct tool *tool,
                        const struct json *arguments)
{
    if (!make_room(engine->runtime, caller))
        return NULL;
    struct task *task = NEW(struct task);
    struct buf *id = arena_buf(&task->arena);
    crypto_add_random_hex(id, ID_BYTES);
    task->id = buf_cstr(id);
    task->owner = arena_cstr(&task->arena, str_of(caller->name));
    task->created_at = task->updated_at = timestamp_now();
    list_init(&task->waiters);
    list_append(&engine->runtime->tasks, &task->link);
    timer_start(&task->expiry, TASK_TTL_MS, task_free, task);
    timer_background(&task->expiry);
    task->invocation = invocation_start(
        &(struct invocation_request){engine, caller, tool, arguments ? json_copy(&task->arena, arguments) : NULL, true},
        &(struct invocation_observer){on_reply, on_progress, task});
    return task;
}
