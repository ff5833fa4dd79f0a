/* Tells clients when the workspace has changed which tools and resources there are. */
#include "mcp/subscriptions.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "mcp/feature.h"
#include "workspace/workspace.h"

/* Polling a few files needs no watch descriptors, and also sees `git init` in a folder further up. */
enum { POLL_MS = 1000 };

static const struct {
    const char *filter, *method;
} lists[] = {
    {"toolsListChanged", "notifications/tools/list_changed"},
    {"resourcesListChanged", "notifications/resources/list_changed"},
};

struct list_watch {
    struct timer timer;
    struct deferred waiter;
    uint64_t generation; /* the workspace's, when clients were last told */
};

void subscriptions_add_capability(const struct mcp_request *request, struct buf *out, const char *list)
{
    json_open_at(out, list, '{');
    json_put_flag(out, "listChanged",
                  request->server->engine->workspace && (mcp_is_modern(request) || request->exchange->has_listener));
    json_close(out, '}');
}

static bool honours(const struct mcp_request *request, size_t list)
{
    return request->server->engine->workspace &&
           json_get_bool(json_get(request->params, "notifications"), lists[list].filter);
}

static void open_params(struct buf *out, const struct mcp_request *request)
{
    json_open(out, '{');
    json_open_at(out, "_meta", '{');
    json_put(out, MCP_META("subscriptionId"), request->id);
    json_close(out, '}');
}

static void end_subscription(struct mcp_request *request)
{
    struct buf *meta = arena_buf(request->arena);
    json_put(meta, MCP_META("subscriptionId"), request->id);
    mcp_result_open_as(request, "complete", buf_cstr(meta));
    mcp_result_close(request);
}

static bool is_subscription(const struct mcp_request *request)
{
    return request->drain == end_subscription;
}

static void announce(struct mcp_server *server)
{
    struct buf text = {0};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        list_each (link, &server->requests) {
            struct mcp_request *request = CONTAINER_OF(link, struct mcp_request, link);
            if (is_subscription(request) && honours(request, list)) {
                text.len = 0;
                open_params(&text, request);
                json_close(&text, '}');
                mcp_notify(request, lists[list].method, buf_str(&text));
            }
        }
        text.len = 0;
        mcp_add_notification(&text, lists[list].method, STR(""));
        list_each (link, &server->listeners) {
            struct mcp_listener *listener = CONTAINER_OF(link, struct mcp_listener, link);
            listener->send(listener, buf_str(&text));
        }
    }
    buf_free(&text);
}

static void poll_workspace(void *context);

static void compare(void *context)
{
    struct mcp_server *server = context;
    struct list_watch *watch = server->list_watch;
    if (watch->generation != server->engine->workspace->generation)
        announce(server);
    watch->generation = server->engine->workspace->generation;
    timer_start(&watch->timer, POLL_MS, poll_workspace, server);
    timer_background(&watch->timer);
}

static bool anyone_listens(const struct mcp_server *server)
{
    list_each (link, &server->requests)
        if (is_subscription(CONTAINER_OF(link, struct mcp_request, link)))
            return true;
    return !list_empty(&server->listeners);
}

static void poll_workspace(void *context)
{
    struct mcp_server *server = context;
    if (!anyone_listens(server) ||
        workspace_await(server->engine->workspace, &server->list_watch->waiter, compare, server))
        compare(server);
}

static void stop_watching(struct mcp_server *server)
{
    if (!server->list_watch)
        return;
    timer_free(&server->list_watch->timer);
    deferred_cancel(&server->list_watch->waiter);
    free(server->list_watch);
    server->list_watch = NULL;
}

static void watch_engine(struct mcp_server *server)
{
    stop_watching(server);
    if (!server->engine->workspace)
        return;
    announce(server);
    server->list_watch = NEW(struct list_watch);
    /* Discovery starts now, so that it is over by the time the client asks for the tools. */
    if (workspace_await(server->engine->workspace, &server->list_watch->waiter, compare, server))
        compare(server);
}

/* A subscription is nothing but its request. */
static void forget(struct mcp_request *request)
{
    (void)request;
}

static void subscribe(struct mcp_request *request)
{
    if (!json_is(json_get(request->params, "notifications"), JSON_OBJECT)) {
        mcp_fail(request, RPC_INVALID_PARAMS, NULL, "\"notifications\" must be an object");
        return;
    }
    request->cancel = forget;
    request->drain = end_subscription;
    struct buf *params = arena_buf(request->arena);
    open_params(params, request);
    json_open_at(params, "notifications", '{');
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        json_put_flag(params, lists[list].filter, honours(request, list));
    buf_add(params, STR("}}"));
    mcp_notify(request, "notifications/subscriptions/acknowledged", buf_str(params));
}

static const struct mcp_method methods[] = {
    {"subscriptions/listen", subscribe, ERA_MODERN},
    {0},
};

const struct mcp_feature feature_subscriptions = {methods, NULL, watch_engine, stop_watching};
