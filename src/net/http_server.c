/* The listener, the cap on connections, and shutting down. */
#include <stdlib.h>
#include <sys/resource.h>
#include <uv.h>

#include "net/http_server_connection.h"

/* Kept for forges, git and the store, unless that would be more than half of all descriptors. */
enum { RESERVED_DESCRIPTORS = 1024 };

static void on_connection(uv_stream_t *listener, int status)
{
    struct http_server *server = uv_handle_get_data((uv_handle_t *)listener);
    if (status < 0)
        return;
    /* Connections that only sit there must not keep a caller out. */
    if (server->statistics.connections >= (size_t)server->limits.connections && !list_empty(&server->spare))
        client_close(CONTAINER_OF(server->spare.next, struct client_connection, link));
    client_accept(server, listener);
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static int start_listening(uv_tcp_t *listener, const char *host, uint16_t *port)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address;
    int len = sizeof address;
    int status = strchr(host, ':') ? uv_ip6_addr(host, *port, &address.v6) : uv_ip4_addr(host, *port, &address.v4);
    if (status == 0)
        status = uv_tcp_bind(listener, &address.any, 0);
    if (status == 0)
        status = uv_listen((uv_stream_t *)listener, SOMAXCONN, on_connection);
    if (status == 0)
        status = uv_tcp_getsockname(listener, &address.any, &len);
    if (status == 0)
        *port = ntohs(address.any.sa_family == AF_INET6 ? address.v6.sin6_port : address.v4.sin_port);
    return status;
}

struct http_server *http_server_listen(const char *host, uint16_t *port, const struct http_server_handler *handler,
                                       void *context, struct net_failure *failure)
{
    uv_tcp_t *listener = NEW(uv_tcp_t);
    uv_tcp_init(loop_get(), listener);
    int status = start_listening(listener, host, port);
    if (status < 0) {
        net_fail(failure, NET_CONNECT, "cannot listen on %s, port %u: %s", host, *port, uv_strerror(status));
        uv_close((uv_handle_t *)listener, free_handle);
        return NULL;
    }
    struct http_server *server = NEW(struct http_server);
    server->listener = listener;
    server->handler = handler;
    server->context = context;
    list_init(&server->spare);
    list_init(&server->busy);
    uv_handle_set_data((uv_handle_t *)listener, server);
    return server;
}

/* Raises the process's limit on descriptors as far as `wanted` needs, and returns how many connections fit. */
static int64_t make_room(int64_t wanted)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {MIN((rlim_t)wanted + RESERVED_DESCRIPTORS, limit.rlim_max), limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    return (int64_t)MIN((rlim_t)wanted, limit.rlim_cur - MIN(limit.rlim_cur / 2, RESERVED_DESCRIPTORS));
}

void http_server_configure(struct http_server *server, const struct http_limits *limits, struct tls_context *tls)
{
    tls_context_release(server->tls);
    server->tls = tls;
    server->limits = *limits;
    server->limits.connections = make_room(limits->connections);
    /* TLS sessions count as buffered bytes, and must leave half of those for requests. */
    if (tls)
        server->limits.connections =
            MIN(server->limits.connections, MAX(limits->buffered_bytes / 2 / (int64_t)TLS_SESSION_BYTES, 1));
}

const struct http_statistics *http_server_statistics(const struct http_server *server)
{
    return &server->statistics;
}

void http_server_charge(struct http_server *server, int64_t bytes)
{
    server->statistics.buffered_bytes += (size_t)bytes;
}

static void sweep(void *context)
{
    struct http_server *server = context;
    list_each (link, &server->spare) {
        struct client_connection *connection = CONTAINER_OF(link, struct client_connection, link);
        if (server->aborting || connection->phase == PHASE_IDLE)
            client_close(connection);
    }
    while (server->aborting && !list_empty(&server->busy))
        client_close(CONTAINER_OF(server->busy.next, struct client_connection, link));
    if (server->statistics.connections > 0)
        return;
    void (*on_closed)(void *) = server->handler->on_closed;
    void *owner = server->context;
    deferred_cancel(&server->sweeping);
    tls_context_release(server->tls);
    free(server);
    on_closed(owner);
}

void http_server_sweep_soon(struct http_server *server)
{
    if (!server->listener)
        loop_soon(&server->sweeping, sweep, server);
}

void http_server_drain(struct http_server *server, bool abort)
{
    if (server->listener)
        uv_close((uv_handle_t *)server->listener, free_handle);
    server->listener = NULL;
    server->aborting |= abort;
    http_server_sweep_soon(server);
}
