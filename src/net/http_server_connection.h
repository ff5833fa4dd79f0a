/* What the parts of the HTTP server share: the listener, a connection's life, and replies. */
#pragma once

#include "base/loop.h"
#include "net/http_server.h"
#include "net/stream.h"

struct http_server {
    struct uv_tcp_s *listener; /* NULL once draining */
    const struct http_server_handler *handler;
    void *context;
    struct http_limits limits;
    struct tls_context *tls;
    struct list spare; /* connections on which no handler is at work, the longest unused first */
    struct list busy;
    struct deferred sweeping;
    bool aborting;
    struct http_statistics statistics;
};

enum client_phase {
    PHASE_IDLE,
    PHASE_HEAD,
    PHASE_HANDLER, /* the handler has the head, or the whole request */
    PHASE_BODY,
    PHASE_REPLIED, /* until the reply has left */
    PHASE_LINGER,  /* input is dropped for a moment: closing on unread input could lose the reply */
};

struct served_request {
    struct server_exchange exchange;
    struct client_connection *connection;
    struct http_request_parser parser;
    struct buf reply_headers;
    void (*on_body)(void *context, struct server_exchange *exchange); /* NULL until the body is asked for */
    void *context;
};

struct client_connection {
    struct list link;
    struct http_server *server;
    struct stream *stream;
    enum client_phase phase;
    struct served_request *served; /* NULL between requests, which keeps an idle connection small */
    struct buf held;               /* input that came before it was wanted */
    size_t skipping;               /* bytes left of a body that nobody asked for */
    size_t buffered;               /* its share of the server's total */
    size_t queued;                 /* output that was waiting when the deadline was last set */
    bool uses_tls, last_request, must_linger;
    struct timer deadline;
    struct deferred advancing;
};

static inline struct served_request *served_of(const struct server_exchange *exchange)
{
    return CONTAINER_OF(exchange, struct served_request, exchange);
}

void client_accept(struct http_server *server, struct uv_stream_s *listener);
/* Brings the connection's part of the server's buffered bytes up to date. */
void client_count_buffered(struct client_connection *connection);
void client_close(struct client_connection *connection);
/* Also sets the phase's deadline, and goes on with held input soon. */
void client_enter(struct client_connection *connection, enum client_phase phase);
void client_write(struct client_connection *connection, struct str first, struct str second);
/* Lets a draining server close what it can, and end once nothing is left. */
void http_server_sweep_soon(struct http_server *server);
