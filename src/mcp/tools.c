/* tools/list and tools/call. */
#include "base/json_write.h"
#include "engine/policy.h"
#include "engine/schema.h"
#include "mcp/await.h"
#include "mcp/content.h"
#include "mcp/elicitation.h"
#include "mcp/feature.h"
#include "mcp/run.h"
#include "mcp/subscriptions.h"
#include "mcp/tasks.h"
#include "watch/watch.h"

static void write_list(struct mcp_request *request)
{
    const struct engine *engine = request->server->engine;
    if (mcp_refuse_cursor(request))
        return;
    struct schema_context context = schema_context_for(request->arena, engine, request->caller);
    struct buf *out = mcp_result_open(request);
    json_open_at(out, "tools", '[');
    for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);) {
        if (!policy_lists(engine, request->caller, at.tool))
            continue;
        json_open(out, '{');
        schema_add_tool(request->arena, out, &context, at.tool);
        schema_add_annotations(out, at.tool);
        tasks_add_tool_members(request, out, at.tool);
        json_close(out, '}');
    }
    json_close(out, ']');
    mcp_add_cache_fields(request, out, 0);
    mcp_result_close(request);
}

static void list_tools(struct mcp_request *request)
{
    mcp_await_workspace(request, write_list);
}

static void call_named_tool(struct mcp_request *request);

static void answer(struct mcp_request *request, const struct reply *reply)
{
    mcp_add_tool_result(mcp_result_open(request), reply);
    mcp_result_close(request);
}

static void on_answered(struct mcp_request *request, enum elicitation_answer outcome, const char *confirmed)
{
    if (outcome == ELICITATION_ACCEPTED) {
        request->confirmed = confirmed;
        call_named_tool(request);
        return;
    }
    struct buf *text = arena_buf(request->arena);
    buf_printf(text,
               "The person %s this write, so nothing was done. Do not try to reach the same end another way. They were "
               "asked:%s",
               outcome == ELICITATION_DECLINED ? "declined" : "did not confirm", confirmed);
    answer(request, &(struct reply){true, *text});
}

static void on_reply(void *context, const struct reply *reply)
{
    struct mcp_request *request = context;
    if (reply->question.len > 0 && elicitation_is_possible(request))
        elicitation_ask(request, arena_cstr(request->arena, buf_str(&reply->question)), request->confirmed,
                        on_answered);
    else
        answer(request, reply);
}

static void on_progress(void *request, const char *message)
{
    mcp_progress(request, message);
}

static void call_named_tool(struct mcp_request *request)
{
    struct engine *engine = request->server->engine;
    struct str name = json_get_str(request->params, "name");
    const struct tool *tool = engine_tool(engine, name);
    if (!tool) {
        mcp_fail(request, RPC_INVALID_PARAMS, NULL, "%s",
                 policy_unknown_tool(request->arena, engine, request->caller, name));
    } else if (!tasks_take_call(request, tool)) {
        mcp_run_tool(request, tool, json_get(request->params, "arguments"),
                     (struct invocation_observer){on_reply, on_progress});
    }
}

static void call_tool_or_resume(struct mcp_request *request)
{
    if (!mcp_is_modern(request) || !elicitation_resume(request, on_answered))
        call_named_tool(request);
}

static void add_capabilities(const struct mcp_request *request, struct buf *out)
{
    subscriptions_add_capability(request, out, "tools");
}

static void on_engine(struct mcp_server *server)
{
    watches_use_engine(server->engine);
}

static void on_stop(struct mcp_server *server)
{
    watches_end(server->engine->runtime);
}

static const struct mcp_method methods[] = {
    {"tools/list", list_tools},
    {"tools/call", call_tool_or_resume, .name_key = "name"},
    {0},
};

const struct mcp_feature feature_tools = {methods, add_capabilities, on_engine, on_stop};
