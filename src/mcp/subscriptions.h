#pragma once

#include "mcp/request.h"

/* Writes the capability of a list that follows the workspace, with listChanged if this client can be told. */
void subscriptions_add_capability(const struct mcp_request *request, struct buf *out, const char *list);
