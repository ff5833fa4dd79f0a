/* Tool calls that outlive their request. */
#pragma once

#include "mcp/request.h"

/* Starts the call as a task and answers the request, if the tool and the client both allow that. */
bool tasks_take_call(struct mcp_request *request, const struct tool *tool);
/* Adds to a tool's entry in tools/list. */
void tasks_add_tool_members(const struct mcp_request *request, struct buf *out, const struct tool *tool);
