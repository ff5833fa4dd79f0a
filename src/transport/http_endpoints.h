/* What the parts of the HTTP transport share. */
#pragma once

#include "auth/auth.h"
#include "base/loop.h"
#include "mcp/server.h"

enum { DURATION_BUCKETS = 9 };

struct http_metrics {
    struct ttl_map tool_calls;                /* by their labels */
    uint64_t durations[DURATION_BUCKETS + 1]; /* of MCP requests; the last has no upper bound */
    uint64_t total_ms;
};

struct http_transport {
    struct mcp_server *server;
    struct http_server *http; /* NULL once it has closed */
    struct auth auth;
    struct list messages; /* being worked on, with or without a client to answer */
    struct list arriving; /* long messages that are being read or parsed */
    struct ttl_map in_flight;
    struct http_metrics metrics;
    bool draining, aborting;
    struct deferred closing;
    void (*on_closed)(void *context);
    void *context;
};

/* Checks Host, Origin and repeated headers. False after answering the request. */
bool guard_admits(struct auth *auth, struct server_exchange *exchange);

/* Both take the transport and a caller who was let in. */
void endpoint_mcp(void *context, struct admission *admission);
void endpoint_metrics(void *context, struct admission *admission);

/* Cancels the work on every message. Their clients must be gone. */
void messages_cancel_all(struct http_transport *transport);
/* Closes a draining transport if nothing is left. */
void http_transport_check_soon(struct http_transport *transport);

void metrics_count_call(struct http_metrics *metrics, const struct call *call, const char *outcome);
void metrics_count_duration(struct http_metrics *metrics, uint64_t ms);
