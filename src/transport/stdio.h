/* MCP on standard input and output: one message a line. */
#pragma once

#include "mcp/server.h"

/* `on_closed` runs once input has ended and every call has been answered, or the client has stopped listening.
 * The transport is gone by then. */
struct stdio_transport *stdio_start(struct mcp_server *server, void (*on_closed)(void *context), void *context);
/* Acts as if input had ended. */
void stdio_drain(struct stdio_transport *transport);
/* Cancels the calls in flight and closes soon. */
void stdio_abort(struct stdio_transport *transport);
