#pragma once

#include "engine/invocation.h"
#include "mcp/request.h"

/* Runs a tool as the request's caller, until it replies or the request is cancelled. The observer's context is the
 * request. */
void mcp_run_tool(struct mcp_request *request, const struct tool *tool, const struct json *arguments,
                  struct invocation_observer observer);
