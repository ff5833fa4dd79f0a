#include "mcp/run.h"

static void cancel(struct mcp_request *request)
{
    invocation_cancel(request->state);
}

void mcp_run_tool(struct mcp_request *request, const struct tool *tool, const struct json *arguments,
                  struct invocation_observer observer)
{
    observer.context = request;
    request->cancel = cancel;
    request->writes = tool->effect != EFFECT_READ;
    request->state = invocation_start(&(struct invocation_request){request->server->engine, request->caller, tool,
                                                                   arguments, .confirmed = request->confirmed},
                                      &observer);
}
