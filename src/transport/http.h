/* The daemon's HTTP side: Streamable HTTP at /mcp, /healthz and /metrics. */
#pragma once

#include "mcp/server.h"

/* Listens as the server's engine is configured. NULL after logging why it cannot. `on_closed` runs once a drain is
 * over; the transport then still hears of calls that end, and is freed after the server. `cannot_listen` is set when
 * the configuration is sound and the address could not be had. */
struct http_transport *http_transport_start(struct mcp_server *server, void (*on_closed)(void *context), void *context,
                                            bool *cannot_listen);
/* Prepares to serve with another engine, which the caller then gives to the server. False after logging why it cannot,
 * with nothing changed. */
bool http_transport_configure(struct http_transport *transport, struct engine *engine);
/* Takes no more requests, and closes when those in flight are answered. With `abort`, they are cancelled. */
void http_transport_drain(struct http_transport *transport, bool abort);
void http_transport_free(struct http_transport *transport);
