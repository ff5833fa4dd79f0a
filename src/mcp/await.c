#include "mcp/await.h"

#include "workspace/workspace.h"

struct wait {
    struct deferred waiter;
    struct engine *engine;
    void (*handle)(struct mcp_request *request);
};

static void stop_waiting(struct mcp_request *request)
{
    struct wait *wait = request->state;
    deferred_cancel(&wait->waiter);
    engine_release(wait->engine);
}

/* The server may have another engine by now, so this asks again. */
static void on_current(void *context)
{
    struct mcp_request *request = context;
    stop_waiting(request);
    mcp_await_workspace(request, ((struct wait *)request->state)->handle);
}

void mcp_await_workspace(struct mcp_request *request, void (*handle)(struct mcp_request *request))
{
    struct engine *engine = request->server->engine;
    struct wait *wait = ARENA_NEW(request->arena, struct wait);
    if (!engine->workspace || workspace_await(engine->workspace, &wait->waiter, on_current, request)) {
        handle(request);
        return;
    }
    wait->engine = engine_retain(engine);
    wait->handle = handle;
    request->state = wait;
    request->cancel = stop_waiting;
}
