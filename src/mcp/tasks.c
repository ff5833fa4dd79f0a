/* The two wire forms of tasks: the one in 2025-11-25, and the extension of the modern era. */
#include "mcp/tasks.h"

#include "base/json_write.h"
#include "base/timestamp.h"
#include "mcp/feature.h"
#include "mcp/task_table.h"

#define EXTENSION MCP_META("tasks")
#define EXTENSION_CAPABILITY "{\"" EXTENSION "\":{}}"

/* Asking for a task's state costs the forge nothing. */
enum { POLL_INTERVAL_MS = 1000 };

static bool declares_extension(const struct mcp_request *request)
{
    const struct json *capabilities = json_get(request->meta, MCP_META("clientCapabilities"));
    return json_is(json_get(json_get(capabilities, "extensions"), EXTENSION), JSON_OBJECT);
}

static const char *status_of(const struct mcp_request *request, const struct task *task)
{
    if (task->invocation)
        return "working";
    if (task->result.len == 0)
        return "cancelled";
    return task->is_error && !mcp_is_modern(request) ? "failed" : "completed";
}

static void add_task_members(const struct mcp_request *request, struct buf *out, const struct task *task)
{
    json_put_cstr(out, "taskId", task->id);
    json_put_cstr(out, "status", status_of(request, task));
    json_put_str(out, "statusMessage", buf_str(&task->message));
    json_put_cstr(out, "createdAt", timestamp_format(request->arena, task->created_at));
    json_put_cstr(out, "lastUpdatedAt", timestamp_format(request->arena, task->updated_at));
    json_put_int(out, mcp_is_modern(request) ? "ttlMs" : "ttl", TASK_TTL_MS);
    json_put_int(out, mcp_is_modern(request) ? "pollIntervalMs" : "pollInterval", POLL_INTERVAL_MS);
}

static void answer_with_handle(struct mcp_request *request, const struct task *task)
{
    struct buf *out = mcp_result_open_as(request, "task", NULL);
    if (mcp_is_modern(request)) {
        add_task_members(request, out, task);
    } else {
        json_open_at(out, "task", '{');
        add_task_members(request, out, task);
        json_close(out, '}');
    }
    mcp_result_close(request);
}

bool tasks_take_call(struct mcp_request *request, const struct tool *tool)
{
    bool asked = request->version == MCP_2025_11_25 && json_is(json_get(request->params, "task"), JSON_OBJECT);
    /* A write may have a question for the person, which a task cannot ask. */
    bool offered = mcp_is_modern(request) && tool->waits && tool->effect == EFFECT_READ && declares_extension(request);
    if (!asked && !offered)
        return false;
    if (!tool->waits) {
        mcp_fail(request, RPC_METHOD_NOT_FOUND, NULL, "%s cannot run as a task: call it without \"task\"", tool->name);
        return true;
    }
    const struct task *task =
        task_start(request->server->engine, request->caller, tool, json_get(request->params, "arguments"));
    if (task)
        answer_with_handle(request, task);
    else
        mcp_fail(request, RPC_INTERNAL_ERROR, NULL,
                 "Too many tasks are running or unread (the limits are %d for a caller and %d in all): read or cancel "
                 "some",
                 TASKS_PER_CALLER, TASKS_IN_ALL);
    return true;
}

void tasks_add_tool_members(const struct mcp_request *request, struct buf *out, const struct tool *tool)
{
    if (tool->waits && request->version == MCP_2025_11_25)
        json_put_raw(out, "execution", STR("{\"taskSupport\":\"optional\"}"));
}

/* NULL when the request was refused. */
static struct task *named_task(struct mcp_request *request)
{
    if (mcp_is_modern(request) && !declares_extension(request)) {
        mcp_fail(request, RPC_MISSING_CAPABILITY,
                 "{\"requiredCapabilities\":{\"extensions\":" EXTENSION_CAPABILITY "}}",
                 "The client must declare the extension " EXTENSION);
        return NULL;
    }
    struct task *task =
        task_find(request->server->engine->runtime, request->caller, json_get_str(request->params, "taskId"));
    if (!task)
        mcp_fail(request, RPC_INVALID_PARAMS, NULL, "No such task: it may have expired, or the server restarted");
    return task;
}

static void get_task(struct mcp_request *request)
{
    struct task *task = named_task(request);
    if (!task)
        return;
    struct buf *out = mcp_result_open(request);
    add_task_members(request, out, task);
    if (mcp_is_modern(request) && task->result.len > 0) {
        json_open_at(out, "result", '{');
        json_put_cstr(out, "resultType", "complete");
        json_add_raw(out, buf_str(&task->result));
        json_close(out, '}');
        task->delivered = true;
    }
    mcp_result_close(request);
}

/* No task here asks for input, and answers to questions that are not open are to be ignored. */
static void update_task(struct mcp_request *request)
{
    if (!named_task(request))
        return;
    mcp_result_open(request);
    mcp_result_close(request);
}

static void cancel_task(struct mcp_request *request)
{
    struct task *task = named_task(request);
    if (!task)
        return;
    if (!task->invocation && !mcp_is_modern(request)) {
        mcp_fail(request, RPC_INVALID_PARAMS, NULL, "The task is already %s", status_of(request, task));
        return;
    }
    task_cancel(task);
    struct buf *out = mcp_result_open(request);
    if (!mcp_is_modern(request))
        add_task_members(request, out, task);
    mcp_result_close(request);
}

static void list_tasks(struct mcp_request *request)
{
    if (mcp_refuse_cursor(request))
        return;
    struct buf *out = mcp_result_open(request);
    json_open_at(out, "tasks", '[');
    for (const struct task *task = NULL; (task = task_next(request->server->engine->runtime, request->caller, task));) {
        json_open(out, '{');
        add_task_members(request, out, task);
        json_close(out, '}');
    }
    json_close(out, ']');
    mcp_result_close(request);
}

struct result_wait {
    struct task_waiter waiter;
    struct mcp_request *request;
};

static void answer_with_result(struct task_waiter *waiter, struct task *task)
{
    struct mcp_request *request = CONTAINER_OF(waiter, struct result_wait, waiter)->request;
    if (task->result.len == 0) {
        mcp_fail(request, RPC_INVALID_PARAMS, NULL, "The task was cancelled, and has no result");
        return;
    }
    const char *related =
        arena_printf(request->arena, "\"" MCP_META("related-task") "\":{\"taskId\":\"%s\"}", task->id);
    json_add_raw(mcp_result_open_as(request, "complete", related), buf_str(&task->result));
    task->delivered = true;
    mcp_result_close(request);
}

static void stop_waiting(struct mcp_request *request)
{
    list_remove(&((struct result_wait *)request->state)->waiter.link);
}

static void drain_waiting(struct mcp_request *request)
{
    stop_waiting(request);
    mcp_fail(request, RPC_INTERNAL_ERROR, NULL, "The server is stopping, and the task has not ended");
}

static void await_result(struct mcp_request *request)
{
    struct task *task = named_task(request);
    if (!task)
        return;
    struct result_wait *wait = ARENA_MAKE(request->arena, struct result_wait, {.on_end = answer_with_result}, request);
    if (!task->invocation) {
        answer_with_result(&wait->waiter, task);
        return;
    }
    list_append(&task->waiters, &wait->waiter.link);
    request->state = wait;
    request->cancel = stop_waiting;
    request->drain = drain_waiting;
}

static void add_capabilities(const struct mcp_request *request, struct buf *out)
{
    if (mcp_is_modern(request))
        json_put_raw(out, "extensions", STR(EXTENSION_CAPABILITY));
    else if (request->version == MCP_2025_11_25)
        json_put_raw(out, "tasks", STR("{\"list\":{},\"cancel\":{},\"requests\":{\"tools\":{\"call\":{}}}}"));
}

static void on_stop(struct mcp_server *server)
{
    tasks_free_all(server->engine->runtime);
}

static const struct mcp_method methods[] = {
    {"tasks/get", get_task, .name_key = "taskId"},       {"tasks/cancel", cancel_task, .name_key = "taskId"},
    {"tasks/update", update_task, ERA_MODERN, "taskId"}, {"tasks/result", await_result, ERA_HANDSHAKE},
    {"tasks/list", list_tasks, ERA_HANDSHAKE},           {0},
};

const struct mcp_feature feature_tasks = {methods, add_capabilities, .on_stop = on_stop};
