#pragma once

#include "engine/call.h"

/* Writes a tool's reply as the members of a tools/call result. */
void mcp_add_tool_result(struct buf *out, const struct reply *reply);
