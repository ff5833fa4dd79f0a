/* Reaches the tools that the default list leaves out. */
#include "base/json_write.h"
#include "engine/invocation.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/schema.h"
#include "tools/catalog.h"
#include "tools/server/search.h"

enum { MAX_SCHEMAS = 3, MAX_NAMES = 8 };
/* A tool's schema is shown if it scores this part of what the best one does. */
static const double near_best = 0.7;

static const struct param param_words = {"query"};
static const struct param param_name = {"name"};
static const struct param param_arguments = {"arguments", PARAM_JSON, "A JSON object"};

static bool is_discovery(const struct call *call, const struct tool *tool)
{
    return strcmp(engine_toolset(call->engine, tool), TOOLSET_DISCOVERY) == 0;
}

static bool is_reachable(const struct call *call, const struct tool *tool)
{
    return tool->effect != EFFECT_ELEVATED && !is_discovery(call, tool);
}

static const char *caller_for(const struct tool *tool)
{
    return tool->effect == EFFECT_READ ? "call_read_tool" : "call_write_tool";
}

static const char *why_unusable(const struct call *call, const struct tool *tool)
{
    const char *denial = policy_tool_denial(call->engine, call->caller, tool);
    if (denial)
        return arena_printf(call->arena, "%s fits, but is switched off: %s.", tool->name, denial);
    return is_reachable(call, tool)
               ? NULL
               : arena_printf(call->arena, "%s fits. It is in your list of tools: call it directly.", tool->name);
}

static struct next find_tools(struct call *call)
{
    struct tool_search search = search_tools(call->arena, call->engine, arg_str(call, param_words.name));
    struct schema_context context = schema_context_for(call->arena, call->engine, call->caller);
    const char *others[MAX_NAMES + 1] = {0}, *note = NULL;
    size_t shown = 0, named = 0;
    struct buf *out = reply_open(call);
    json_open_at(out, "tools", '[');
    for (const struct tool_match *match = search.matches; match < search.matches + search.count && named < MAX_NAMES;
         match++) {
        const char *problem = why_unusable(call, match->tool);
        if (problem) {
            note = match == search.matches ? problem : note;
        } else if (search.nothing_fits || shown == MAX_SCHEMAS || match->score < near_best * search.matches[0].score) {
            others[named++] = match->tool->name;
        } else {
            shown++;
            json_open(out, '{');
            schema_add_tool(call->arena, out, &context, match->tool);
            json_put_cstr(out, "call_with", caller_for(match->tool));
            json_close(out, '}');
        }
    }
    json_close(out, ']');
    if (named > 0 && !search.missing_job)
        json_put_words(out, search.nothing_fits ? "share_a_word" : "other_matches", others);
    if (search.missing_job)
        note = arena_printf(call->arena, "No tool %s. That is done on the forge's own pages.", search.missing_job);
    else if (search.nothing_fits)
        note = "No tool fits that. Try other words, a tool's exact name, or the forge's own pages.";
    json_put_cstr(out, "note", note);
    return reply_close(call);
}

static struct next call_named(struct call *call)
{
    struct str name = arg_str(call, param_name.name);
    const struct tool *tool = engine_tool(call->engine, name);
    if (!tool)
        return call_fail(call, "%s Look for it with find_tools.",
                         policy_unknown_tool(call->arena, call->engine, call->caller, name));
    const char *denial = NULL;
    if (!is_reachable(call, tool))
        denial = "it can only be called directly, where it is listed";
    else if (tool->effect != EFFECT_READ && call->tool->effect == EFFECT_READ)
        denial = "it makes changes, so it needs call_write_tool";
    if (denial) {
        call_refuse_tool(call, tool, denial);
        return done();
    }
    struct json *arguments = arg(call, param_arguments.name), *connection = arg(call, param_connection.name);
    if (connection && !json_get(arguments, param_connection.name)) {
        arguments = arguments ? arguments : json_new(call->arena, JSON_OBJECT);
        json_set(arguments, param_connection.name, json_copy(call->arena, connection));
    }
    call_tool(call, tool, arguments, call->reply);
    return done();
}

static const struct tool tools[] = {
    {
        .name = "find_tools",
        .summary = "Find unlisted tools by a few words: branches, tags, releases, wiki, milestones, labels, "
                   "reviews, Actions, users, notifications, searches and more.",
        .scope = SCOPE_SERVER,
        .listed = true,
        .required = PARAMS(&param_words),
        .start = find_tools,
    },
    {
        .name = "call_read_tool",
        .summary = "Run a read-only tool that find_tools found.",
        .scope = SCOPE_SERVER,
        .listed = true,
        .required = PARAMS(&param_name),
        .optional = PARAMS(&param_arguments),
        .start = call_named,
    },
    {
        .name = "call_write_tool",
        .summary = "Run a tool that find_tools found and that makes changes.",
        .effect = EFFECT_DESTRUCTIVE,
        .scope = SCOPE_SERVER,
        .listed = true,
        .required = PARAMS(&param_name),
        .optional = PARAMS(&param_arguments),
        .start = call_named,
    },
};

const struct tool_group tools_discovery = TOOL_GROUP(TOOLSET_DISCOVERY, tools);
