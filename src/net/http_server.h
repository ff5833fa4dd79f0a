/* An HTTP/1.1 server. A handler sees a request's head first, and either answers or asks for the body, at once or
 * later. No callback runs inside a call to these functions. */
#pragma once

#include <netinet/in.h>

#include "base/arena.h"
#include "net/http_request_parser.h"
#include "net/tls.h"

#define HTTP_STATUS_LIMIT 600

struct http_limits {
    int64_t connections, header_bytes, buffered_bytes;
    int64_t idle_seconds;
    int64_t stall_seconds; /* to send a head or a stretch of body, or to read on in a reply */
};

struct http_statistics {
    size_t connections, buffered_bytes;
    uint64_t replies[HTTP_STATUS_LIMIT];
};

/* One request and its reply. It lasts until the reply has ended and the current callback has returned, or until the
 * client goes. Either way its arena is freed, so work that would answer later is stopped with arena_on_free. */
struct server_exchange {
    struct arena arena;
    const struct http_incoming *request;
};

struct http_server_handler {
    void (*on_head)(void *context, struct server_exchange *exchange);
    /* Writes the JSON body of http_refuse. */
    void (*add_refusal)(struct buf *out, const char *message);
    /* After http_server_drain, once the last connection has closed. The server is gone by then. */
    void (*on_closed)(void *context);
};

/* NULL on failure. `host` is an IP address. When `*port` is 0, it is set to the one that the system chose. */
struct http_server *http_server_listen(const char *host, uint16_t *port, const struct http_server_handler *handler,
                                       void *context, struct net_failure *failure);
/* Must precede the loop's next turn. Takes over the reference to `tls`, which is NULL for plain HTTP. */
void http_server_configure(struct http_server *server, const struct http_limits *limits, struct tls_context *tls);
const struct http_statistics *http_server_statistics(const struct http_server *server);
/* Counts bytes that a handler holds towards the cap on buffered bytes; a negative number gives them back. */
void http_server_charge(struct http_server *server, int64_t bytes);
/* Stops listening, and closes each connection as soon as it has no request. With `abort`, it does not wait for that. */
void http_server_drain(struct http_server *server, bool abort);

/* Refuses a body of more than `limit` bytes. */
void http_read_body(struct server_exchange *exchange, size_t limit,
                    void (*on_body)(void *context, struct server_exchange *exchange), void *context);
/* Gives the caller the body to own. It then no longer counts towards the cap on buffered bytes. */
struct buf http_take_body(struct server_exchange *exchange);
/* The other end of the connection, which may be a proxy. */
struct in6_addr http_peer(const struct server_exchange *exchange);

/* Before the reply begins. Control characters in the value become spaces. */
void http_add_header(struct server_exchange *exchange, const char *name, const char *value);
/* A whole reply. `type` may be NULL when there is no body. */
void http_respond(struct server_exchange *exchange, int status, const char *type, struct str body);
void http_refuse(struct server_exchange *exchange, int status, const char *message);
/* The same, with Retry-After. */
void http_refuse_for(struct server_exchange *exchange, int status, int64_t seconds, const char *message);

/* A 200 reply in pieces, none of them empty. */
void http_stream_begin(struct server_exchange *exchange, const char *type);
void http_stream_send(struct server_exchange *exchange, struct str piece);
void http_stream_end(struct server_exchange *exchange);
