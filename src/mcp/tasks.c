#include "mcp/tasks.h"

#include "mcp/feature.h"

bool tasks_take_call(struct mcp_request *request, const struct tool *tool)
{
    (void)request;
    (void)tool;
    return false;
}

void tasks_add_tool_members(const struct mcp_request *request, struct buf *out, const struct tool *tool)
{
    (void)request;
    (void)out;
    (void)tool;
}

const struct mcp_feature feature_tasks = {(const struct mcp_method[]){{0}}};
