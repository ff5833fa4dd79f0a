#pragma once

#include "mcp/request.h"

/* Runs `handle` once what is known about the workspace is current, which is usually at once. */
void mcp_await_workspace(struct mcp_request *request, void (*handle)(struct mcp_request *request));
