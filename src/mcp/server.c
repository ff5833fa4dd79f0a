/* Reads JSON-RPC messages and batches, and hands each request to its method. */
#include <stdlib.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "mcp/elicitation.h"
#include "mcp/era.h"
#include "mcp/feature.h"

enum { MAX_BATCH = 100 };

const struct mcp_feature *const mcp_features[] = {&feature_lifecycle,
                                                  &feature_tools,
                                                  &feature_tasks,
                                                  &feature_resources,
                                                  &feature_prompts,
                                                  &feature_subscriptions,
                                                  NULL};

struct mcp_server *mcp_server_new(struct engine *engine)
{
    struct mcp_server *server = NEW(struct mcp_server);
    list_init(&server->requests);
    list_init(&server->listeners);
    list_init(&server->elicitations);
    mcp_server_set_engine(server, engine);
    return server;
}

void mcp_server_set_engine(struct mcp_server *server, struct engine *engine)
{
    if (server->engine)
        engine_succeed(engine, server->engine);
    struct engine *previous = server->engine;
    server->engine = engine;
    for (const struct mcp_feature *const *feature = mcp_features; *feature; feature++)
        if ((*feature)->on_engine)
            (*feature)->on_engine(server);
    if (previous)
        engine_release(previous);
}

void mcp_server_drain(struct mcp_server *server)
{
    list_each (link, &server->requests) {
        struct mcp_request *request = CONTAINER_OF(link, struct mcp_request, link);
        if (request->drain)
            request->drain(request);
    }
}

void mcp_server_stop(struct mcp_server *server)
{
    server->engine->runtime->stopping = true;
    list_each (link, &server->requests) {
        struct mcp_request *request = CONTAINER_OF(link, struct mcp_request, link);
        if (!request->writes)
            mcp_abandon(request);
    }
}

void mcp_server_free(struct mcp_server *server)
{
    elicitations_free(server);
    for (const struct mcp_feature *const *feature = mcp_features; *feature; feature++)
        if ((*feature)->on_stop)
            (*feature)->on_stop(server);
    engine_release(server->engine);
    free(server);
}

static const struct mcp_method *find_method(const struct mcp_request *request, struct str name)
{
    enum mcp_eras era = mcp_is_modern(request) ? ERA_MODERN : ERA_HANDSHAKE;
    for (const struct mcp_feature *const *feature = mcp_features; *feature; feature++)
        for (const struct mcp_method *method = (*feature)->methods; method->name; method++)
            if (str_is(name, method->name) && (method->eras == ERA_BOTH || method->eras == era))
                return method;
    return NULL;
}

static void cancel_by_id(struct mcp_server *server, const struct mcp_peer *peer, const struct json *id)
{
    if (!peer->session || !id)
        return;
    list_each (link, &server->requests) {
        struct mcp_request *request = CONTAINER_OF(link, struct mcp_request, link);
        const char *session = request->exchange->session;
        if (request->id->type == id->type && str_equal(request->id->text, id->text) && session &&
            strcmp(session, peer->session) == 0 && strcmp(request->caller->name, peer->caller->name) == 0) {
            mcp_abandon(request);
            return;
        }
    }
}

static void dispatch(struct mcp_request *request, const struct mcp_peer *peer, struct str name)
{
    if (!era_admit(request, peer, name))
        return;
    bool is_handshake = !mcp_is_modern(request) && str_is(name, "initialize");
    if (request->exchange->is_batch && (mcp_is_modern(request) || is_handshake)) {
        mcp_fail(request, RPC_INVALID_REQUEST, NULL, "This request cannot be part of a batch");
        return;
    }
    const struct mcp_method *method = find_method(request, name);
    if (!era_check_routing(request, peer->headers, name, method ? method->name_key : NULL))
        return;
    if (!method) {
        mcp_fail(request, RPC_METHOD_NOT_FOUND, NULL, "Method not found: %s", quoted(request->arena, name));
        return;
    }
    if (is_handshake) {
        request->version = era_negotiate(json_get_str(request->params, "protocolVersion"));
        request->exchange->answer.initialized = true;
        request->exchange->answer.can_elicit = elicitation_is_declared(json_get(request->params, "capabilities"));
        if (peer->negotiated)
            *peer->negotiated = request->version;
    }
    list_append(&request->server->requests, &request->link);
    method->handle(request);
}

static struct mcp_request *add_request(struct mcp_server *server, struct mcp_exchange *exchange,
                                       const struct caller *caller)
{
    struct mcp_request *request =
        ARENA_MAKE(&exchange->arena, struct mcp_request, .sibling = exchange->requests, .exchange = exchange,
                   .server = server, .arena = &exchange->arena, .caller = caller);
    exchange->requests = request;
    exchange->unanswered++;
    return request;
}

static void receive_one(struct mcp_server *server, struct mcp_exchange *exchange, const struct mcp_peer *peer,
                        const struct json *message)
{
    const struct json *id = json_get(message, "id"), *method = json_get(message, "method"),
                      *params = json_get(message, "params");
    bool is_rpc = str_is(json_get_str(message, "jsonrpc"), "2.0") && json_get(message, "jsonrpc")->type == JSON_STRING;
    bool well_formed =
        is_rpc && json_is(method, JSON_STRING) && (!params || params->type == JSON_OBJECT || params->type == JSON_NULL);
    if (is_rpc && !method && (json_get(message, "result") || json_get(message, "error"))) {
        elicitation_receive(server, peer->caller, message);
        return;
    }
    if (well_formed && !id) {
        if (str_is(method->text, "notifications/cancelled"))
            cancel_by_id(server, peer, json_get(params, "requestId"));
        return;
    }
    struct mcp_request *request = add_request(server, exchange, peer->caller);
    request->id = json_is(id, JSON_STRING) || json_is(id, JSON_NUMBER) ? id : NULL;
    request->params = params;
    request->meta = json_get(params, "_meta");
    if (well_formed && request->id)
        dispatch(request, peer, method->text);
    else
        mcp_fail(request, RPC_INVALID_REQUEST, NULL,
                 "Invalid request: it needs \"jsonrpc\":\"2.0\", a string or number as \"id\", a string as \"method\", "
                 "and an object as \"params\" if any");
}

static const char *batch_refusal(const struct mcp_peer *peer, const struct json *batch)
{
    if (batch->count == 0 || batch->count > MAX_BATCH)
        return "A batch must hold 1 to 100 messages";
    bool modern = peer->headers && str_is(peer->headers->protocol_version, mcp_version_names[MCP_2026_07_28]);
    json_each (message, batch)
        modern = modern || json_get(json_get(json_get(message, "params"), "_meta"), MCP_META("protocolVersion"));
    return modern ? "This version of the protocol has no batches" : NULL;
}

struct mcp_exchange *mcp_receive(struct mcp_server *server, const struct mcp_peer *peer, struct mcp_message received,
                                 const struct mcp_channel *channel, void *context)
{
    struct mcp_exchange *exchange = NEW(struct mcp_exchange);
    *exchange = (struct mcp_exchange){.arena = received.arena, .channel = channel, .context = context, .unanswered = 1};
    exchange->can_elicit = peer->can_elicit;
    exchange->has_listener = peer->negotiated != NULL;
    exchange->session = peer->session ? arena_cstr(&exchange->arena, str_of(peer->session)) : NULL;
    struct mcp_peer sender = *peer;
    sender.caller = caller_copy(&exchange->arena, peer->caller);

    const struct json *root = received.root;
    const char *refusal = json_is(root, JSON_ARRAY) ? batch_refusal(peer, root) : NULL;
    if (!root) {
        mcp_fail(add_request(server, exchange, sender.caller), RPC_PARSE_ERROR, NULL, "Parse error at byte %zu: %s",
                 received.error.offset, received.error.cause);
    } else if (refusal) {
        mcp_fail(add_request(server, exchange, sender.caller), RPC_INVALID_REQUEST, NULL, "%s", refusal);
    } else if (root->type == JSON_ARRAY) {
        exchange->is_batch = true;
        json_open(&exchange->out, '[');
        json_each (message, root)
            receive_one(server, exchange, &sender, message);
    } else {
        receive_one(server, exchange, &sender, root);
    }
    return mcp_exchange_settle(exchange) ? NULL : exchange;
}

bool mcp_exchange_is_modern(const struct mcp_exchange *exchange)
{
    return exchange->is_modern;
}

size_t mcp_exchange_size(const struct mcp_exchange *exchange)
{
    return arena_size(&exchange->arena);
}

void mcp_exchange_cancel(struct mcp_exchange *exchange)
{
    for (struct mcp_request *request = exchange->requests; request; request = request->sibling) {
        if (request->link.next)
            request->cancel(request);
        list_remove(&request->link);
    }
    mcp_exchange_free(exchange);
}
