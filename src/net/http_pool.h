/* The connections to one origin, and the requests that use or wait for them. One try of one request: no redirects,
 * retries or decompression. */
#pragma once

#include "net/dial.h"
#include "net/fair_queue.h"
#include "net/http_client.h"
#include "net/http_reply_parser.h"

struct http_pool {
    struct list link; /* for the owner */
    struct arena arena;
    struct destination destination;
    uint64_t timeout_ms;
    struct list connections, idle;
    struct fair_queue queue;
    size_t connection_count, dialing_count;
    struct deferred dispatching;
};

struct http_attempt;

struct http_attempt_handler {
    /* Each returns false to drop the rest of the reply, which ends the attempt without on_end. */
    bool (*on_head)(struct http_attempt *attempt, struct http_response *response);
    bool (*on_body)(struct http_attempt *attempt, struct str bytes);
    /* `failure` is NULL after a whole reply. */
    void (*on_end)(struct http_attempt *attempt, const struct net_failure *failure);
};

/* Embedded in its user, who fills in the first group. */
struct http_attempt {
    const struct http_attempt_handler *handler;
    struct str head, body;
    struct body_file body_file;
    const char *owner; /* owners share the connections fairly */
    bool is_write;

    bool went_stale; /* it failed on a reused connection, before any of a reply */
    struct fair_entry entry;
    struct http_connection *connection;
};

/* Takes over a reference to `tls`, which is NULL for http. NULL when the proxy setting is unusable. */
struct http_pool *http_pool_new(const struct url *origin, struct tls_context *tls, uint64_t timeout_ms,
                                struct net_failure *failure);
/* No attempt may be left. */
void http_pool_free(struct http_pool *pool);

void http_pool_submit(struct http_pool *pool, struct http_attempt *attempt);
/* The time-out does not run while reading is paused. */
void http_attempt_pause(struct http_attempt *attempt, bool paused);
/* Harmless on an attempt that has ended. Not for use inside on_head or on_body. */
void http_attempt_cancel(struct http_attempt *attempt);
