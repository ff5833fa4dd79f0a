#include "engine/policy.h"

#include "base/suggest.h"
#include "engine/call.h"
#include "engine/checkout.h"

#define ELEVATED_TOKEN_PLACES                                                                                          \
    "\"elevatedTokenFile\" in the configuration, or FORGEJO_MCP_ELEVATED_TOKEN, which applies only with "              \
    "FORGEJO_BASE_URL"

enum tier tool_tier(const struct tool *tool)
{
    return tool->effect == EFFECT_READ ? TIER_READ : tool->effect == EFFECT_ELEVATED ? TIER_ELEVATED : TIER_WRITE;
}

const char *policy_write_denial(const struct engine *engine, const struct caller *caller, const struct forge *forge)
{
    if (forge && forge->parent)
        forge = forge->parent;
    if (engine->config->read_only)
        return "the server runs read-only";
    if (caller->tier < TIER_WRITE)
        return "the caller's access is read-only";
    if (forge && engine->config->forge_read_only)
        return "the server may only read from forges";
    if (forge && forge->connection->read_only)
        return "the connection is read-only";
    return forge && !forge_is_native(forge) ? "GitHub and GitLab are read-only here" : NULL;
}

const char *policy_elevated_denial(const struct engine *engine, const struct caller *caller, const struct forge *forge)
{
    const char *denial = policy_write_denial(engine, caller, forge);
    if (denial)
        return denial;
    if (!engine->config->elevated)
        return "it needs the elevated tier, which is off: FORGEJO_MCP_ELEVATED is not 1. The operator sets that, and "
               "gives a second token (" ELEVATED_TOKEN_PLACES ")";
    if (caller->tier < TIER_ELEVATED)
        return "the caller's access does not include the elevated tier";
    if (!forge)
        return "no connection is configured";
    const struct connection *connection = forge->connection;
    if (caller->forge_token)
        return NULL;
    if (!connection->token)
        return "the connection has no ordinary token";
    if (!connection->elevated_token)
        return "the connection has no elevated token (" ELEVATED_TOKEN_PLACES ")";
    return strcmp(connection->token, connection->elevated_token) == 0
               ? "the elevated token is the same as the ordinary one"
               : NULL;
}

enum tier policy_tier(const struct engine *engine, const struct caller *caller, const struct forge *forge)
{
    return policy_write_denial(engine, caller, forge)      ? TIER_READ
           : policy_elevated_denial(engine, caller, forge) ? TIER_WRITE
                                                           : TIER_ELEVATED;
}

static const char *forge_denial(const struct engine *engine, const struct caller *caller, const struct tool *tool,
                                const struct forge *forge)
{
    const char *denial = tool_tier(tool) == TIER_ELEVATED ? policy_elevated_denial(engine, caller, forge)
                         : tool_tier(tool) == TIER_WRITE  ? policy_write_denial(engine, caller, forge)
                                                          : NULL;
    if (denial || !forge)
        return denial;
    if (tool->endpoint && !forge_may_serve(forge, tool->endpoint))
        return forge_is_native(forge) ? "the forge's API has no route for it" : "it serves only Forgejo and Gitea";
    /* A forge found through a remote is there only while gh or glab is logged in to it. */
    return forge->from_workspace && !forge_is_native(forge) ? forge->connection->problem : NULL;
}

static bool in_toolsets(const struct engine *engine, const struct tool *tool)
{
    const char *const *chosen = engine->config->toolsets;
    if (!chosen || tool->effect == EFFECT_ELEVATED)
        return true;
    const char *toolset = engine_toolset(engine, tool);
    return strcmp(toolset, TOOLSET_ALWAYS) == 0 || words_contain(chosen, toolset) ||
           (words_contain(chosen, "all") && strcmp(toolset, TOOLSET_DISCOVERY) != 0);
}

const char *policy_tool_denial(const struct engine *engine, const struct caller *caller, const struct tool *tool)
{
    if (words_contain(engine->config->excluded_tools, tool->name))
        return "the operator has excluded it";
    if (!in_toolsets(engine, tool))
        return "the operator has not enabled its toolset";
    if (tool->transfer && !engine->config->push)
        return "fetching and pushing are off: FORGEJO_MCP_PUSH is not 1";
    if (tool->transfer == TRANSFER_PUSH && engine->config->forge_read_only)
        return "the server may only read from forges";
    if (tool->scope == SCOPE_CHECKOUT && !target_checkout(engine, caller))
        return "the server is not running in a git checkout";
    const struct forge *forge = engine_next_forge(engine, caller, NULL);
    /* A write that needs no forge of its own, such as call_write_tool, is of use wherever any write is. */
    bool local = tool->scope == SCOPE_CHECKOUT ||
                 (tool->scope == SCOPE_SERVER && (tool->effect == EFFECT_READ || target_checkout(engine, caller)));
    const char *denial = forge_denial(engine, caller, tool, local ? NULL : forge);
    while (denial && !local && forge && (forge = engine_next_forge(engine, caller, forge)))
        if (!forge_denial(engine, caller, tool, forge))
            return NULL;
    return denial;
}

bool policy_lists(const struct engine *engine, const struct caller *caller, const struct tool *tool)
{
    return (tool->listed || engine->config->toolsets || tool->effect == EFFECT_ELEVATED) &&
           !policy_tool_denial(engine, caller, tool);
}

const char *policy_unknown_tool(struct arena *arena, const struct engine *engine, const struct caller *caller,
                                struct str name)
{
    struct suggestion suggestion = {.given = name};
    bool can_search = false;
    for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);) {
        if (policy_tool_denial(engine, caller, at.tool))
            continue;
        suggest_offer(&suggestion, str_of(at.tool->name));
        can_search |= strcmp(at.tool->name, "find_tools") == 0;
    }
    return arena_printf(arena, "There is no tool named %s.%s%s", quoted(arena, name),
                        suggest_sentence(arena, &suggestion),
                        can_search ? " find_tools finds the tool for a job." : "");
}

const char *policy_refusal(const struct call *call, const char *denial)
{
    return arena_printf(call->arena, "%s was refused: %s. Nothing was done.", call->tool->name, denial);
}

const char *policy_repository_denial(const struct call *call, const char *full_name)
{
    const struct connection *connection = call->forge->connection;
    if (forge_allows(call->forge, full_name))
        return NULL;
    return arena_printf(
        call->arena, "the repository %s is outside those that the connection \"%s\" allows (%s)", full_name,
        connection->name,
        words_joined(call->arena, connection->repositories ? connection->repositories : call->forge->everywhere));
}

const char *policy_target_denial(const struct call *call)
{
    if (!call->forge)
        return NULL;
    const char *denial = forge_denial(call->engine, call->caller, call->tool, call->forge);
    if (denial || call->tool->scope != SCOPE_REPOSITORY || !forge_is_confined(call->forge))
        return denial;
    return policy_repository_denial(call, call_repository(call));
}

const char *policy_redirect_denial(const struct call *call, const struct url *to)
{
    if (call->forge->parent)
        return url_same_origin(to, &call->forge->api) ? NULL : "it leads away from the connection's CI server";
    const char *repository = forge_repository_at(call->arena, call->forge, to);
    if (repository && call_repository(call) && !forge_allows(call->forge, repository))
        return "it leads outside the repositories that the connection allows; the repository may have been renamed or "
               "moved";
    if (call->tool->effect != EFFECT_ELEVATED)
        return NULL;
    return arena_printf(call->arena, "an elevated call acts only on the name that it was given, and this is now at %s",
                        repository ? repository : "another origin");
}

const char *policy_token(const struct call *call)
{
    /* The CI server never sees a token of the forge, and a caller with their own does not get the operator's. */
    if (call->forge->parent)
        return call->caller->forge_token ? NULL : call->forge->connection->token;
    if (call->caller->forge_token)
        return call->caller->forge_token;
    const struct connection *connection = call->forge->connection;
    if (call->tool->effect == EFFECT_ELEVATED)
        return connection->elevated_token;
    return connection->token ? connection->token : call->forge->borrowed_token;
}
