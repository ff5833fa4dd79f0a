/* The HTTP transport's life, and its routes. */
#include "transport/http.h"

#include <stdlib.h>

#include "auth/audit.h"
#include "auth/oauth/oauth.h"
#include "base/log.h"
#include "base/version.h"
#include "transport/http_endpoints.h"

static void refuse_method(struct server_exchange *exchange, const char *allowed)
{
    http_add_header(exchange, "Allow", allowed);
    http_refuse(exchange, HTTP_STATUS_METHOD_NOT_ALLOWED,
                arena_printf(&exchange->arena, "This path takes only %s", allowed));
}

/* Sessions hold no state here, so there is no stream to GET and nothing to DELETE. */
static void route_mcp(void *transport, struct admission *admission)
{
    if (admission->exchange->request->method == HTTP_POST)
        endpoint_mcp(transport, admission);
    else
        refuse_method(admission->exchange, "POST");
}

static void route_metrics(void *transport, struct admission *admission)
{
    if (oauth_is_token(admission->token))
        http_refuse(admission->exchange, HTTP_STATUS_FORBIDDEN, "The metrics need one of the operator's tokens");
    else
        endpoint_metrics(transport, admission);
}

static void on_head(void *context, struct server_exchange *exchange)
{
    struct http_transport *transport = context;
    struct str path = exchange->request->path;
    bool reads = exchange->request->method == HTTP_GET || exchange->request->method == HTTP_HEAD;
    bool is_health = str_is(path, "/healthz"), is_metrics = str_is(path, "/metrics");
    /* Load balancers probe under any name. */
    if (!is_health && !guard_admits(&transport->auth, exchange))
        return;
    if (oauth_settings(transport->auth.engine) && oauth_route(&transport->auth, exchange))
        return;
    if (str_is(path, "/mcp") || str_is(path, "/mcp/"))
        auth_admit(&transport->auth, exchange, route_mcp, transport);
    else if (!is_health && !is_metrics)
        auth_respond_error(&transport->auth, exchange, HTTP_STATUS_NOT_FOUND,
                           "There is nothing at this path; MCP is at /mcp");
    else if (!reads)
        refuse_method(exchange, "GET, HEAD");
    else if (is_metrics)
        auth_admit(&transport->auth, exchange, route_metrics, transport);
    else
        http_respond(exchange, HTTP_STATUS_OK, "application/json", STR("{\"status\":\"ok\"}\n"));
}

static const char *admit_call(void *context, const struct call *call)
{
    return auth_call_denial(&((struct http_transport *)context)->auth, call);
}

static void on_call_end(void *context, const struct call *call, bool cancelled)
{
    const char *outcome = audit_outcome(call, cancelled);
    metrics_count_call(&((struct http_transport *)context)->metrics, call, outcome);
    audit_call(call, outcome);
}

static void close_if_done(void *context)
{
    struct http_transport *transport = context;
    if (transport->aborting)
        messages_cancel_all(transport);
    if (!list_empty(&transport->messages))
        return;
    deferred_cancel(&transport->closing);
    transport->on_closed(transport->context);
}

void http_transport_check_soon(struct http_transport *transport)
{
    if (!transport->http)
        loop_soon(&transport->closing, close_if_done, transport);
}

static void on_server_closed(void *context)
{
    struct http_transport *transport = context;
    transport->http = NULL;
    http_transport_check_soon(transport);
}

void http_transport_drain(struct http_transport *transport, bool abort)
{
    transport->draining = true;
    transport->aborting |= abort;
    mcp_server_drain(transport->server);
    if (transport->http)
        http_server_drain(transport->http, abort);
    http_transport_check_soon(transport);
}

/* Everything that can fail. `tls` is NULL for plain HTTP. */
static bool load_credentials(struct http_transport *transport, struct engine *engine, struct tls_context **tls)
{
    const struct tls_options *options = &engine->config->daemon->tls;
    struct net_failure failure;
    *tls = options->cert_file ? tls_context_new(options, &failure) : NULL;
    const char *error = options->cert_file && !*tls ? failure.text : auth_configure(&transport->auth, engine);
    if (error) {
        log_error("%s", error);
        tls_context_release(*tls);
    }
    return !error;
}

static void charge_calls(void *context, int64_t bytes)
{
    const struct http_transport *transport = context;
    if (transport->http)
        http_server_charge(transport->http, bytes);
}

/* The last quarter is left to requests, and to what the allocator keeps of large blocks. */
static size_t spare_for_calls(void *context)
{
    const struct http_transport *transport = context;
    size_t room = (size_t)auth_config(&transport->auth)->limits.http.buffered_bytes / 4 * 3;
    return transport->http ? room - MIN(http_server_statistics(transport->http)->buffered_bytes, room) : room;
}

static void adopt(struct http_transport *transport, struct engine *engine, struct tls_context *tls)
{
    engine->hooks = (struct call_hooks){admit_call, on_call_end, charge_calls, spare_for_calls, transport};
    engine->max_call_memory = (size_t)engine->config->daemon->limits.http.buffered_bytes / 2;
    http_server_configure(transport->http, &engine->config->daemon->limits.http, tls);
}

bool http_transport_configure(struct http_transport *transport, struct engine *engine)
{
    const struct daemon_config *old = auth_config(&transport->auth), *new = engine->config->daemon;
    struct tls_context *tls;
    if (strcmp(old->host, new->host) != 0 || old->port != new->port || !old->tls.cert_file != !new->tls.cert_file) {
        log_error("changing the address to listen on, or turning TLS on or off, needs a restart");
        return false;
    }
    if (!load_credentials(transport, engine, &tls))
        return false;
    adopt(transport, engine, tls);
    return true;
}

static bool start_listening(struct http_transport *transport, bool *cannot_listen)
{
    static const struct http_server_handler handler = {on_head, mcp_add_refusal, on_server_closed};
    const struct daemon_config *config = auth_config(&transport->auth);
    if (!auth_is_possible(&transport->auth)) {
        log_error("nobody could authenticate. Make a token with `" PROGRAM_NAME " token create NAME`, or set "
                  "MCP_BEARER_TOKEN_FILE; see also --auth forge-token and --no-auth");
        return false;
    }
    struct net_failure failure;
    uint16_t port = config->port;
    transport->http = http_server_listen(config->host, &port, &handler, transport, &failure);
    if (!transport->http) {
        log_error("%s", failure.text);
        *cannot_listen = true;
        return false;
    }
    bool bracketed = strchr(config->host, ':');
    log_info("listening on http%s://%s%s%s:%u/mcp", config->tls.cert_file ? "s" : "", bracketed ? "[" : "",
             config->host, bracketed ? "]" : "", port);
    return true;
}

struct http_transport *http_transport_start(struct mcp_server *server, void (*on_closed)(void *context), void *context,
                                            bool *cannot_listen)
{
    struct http_transport *transport = NEW(struct http_transport);
    *transport = (struct http_transport){server, .on_closed = on_closed, .context = context};
    list_init(&transport->messages);
    list_init(&transport->arriving);
    struct tls_context *tls;
    if (load_credentials(transport, server->engine, &tls)) {
        if (start_listening(transport, cannot_listen)) {
            adopt(transport, server->engine, tls);
            return transport;
        }
        tls_context_release(tls);
    }
    http_transport_free(transport);
    return NULL;
}

void http_transport_free(struct http_transport *transport)
{
    auth_free(&transport->auth);
    ttl_map_free(&transport->metrics.tool_calls);
    free(transport);
}
