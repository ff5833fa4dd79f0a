#include "engine/engine.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/suggest.h"
#include "config/sources.h"
#include "engine/checkout.h"
#include "engine/guards/history.h"
#include "engine/memory.h"
#include "engine/policy.h"

const char *const tier_names[] = {"read", "write", "elevated", NULL};
const struct caller caller_operator = {"operator", TIER_ELEVATED};

bool engine_next_tool(const struct engine *engine, struct tool_cursor *cursor)
{
    if (cursor->group && ++cursor->tool < cursor->group->tools + cursor->group->count)
        return true;
    while ((cursor->group = engine->catalog[cursor->groups_done])) {
        cursor->groups_done++;
        cursor->tool = cursor->group->tools;
        if (cursor->group->count > 0)
            return true;
    }
    return false;
}

const struct tool *engine_tool(const struct engine *engine, struct str name)
{
    for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);)
        if (name.len > 0 && name.data[0] == at.tool->name[0] && str_is(name, at.tool->name))
            return at.tool;
    return NULL;
}

const char *engine_toolset(const struct engine *engine, const struct tool *tool)
{
    for (const struct tool_group *const *group = engine->catalog; *group; group++)
        if ((uintptr_t)tool - (uintptr_t)(*group)->tools < (*group)->count * sizeof *tool)
            return (*group)->toolset;
    return TOOLSET_ALWAYS;
}

struct forge *engine_next_forge(const struct engine *engine, const struct caller *caller, const struct forge *previous)
{
    for (struct list *link = previous ? previous->link.next : engine->forges.next; link != &engine->forges;
         link = link->next) {
        struct forge *forge = CONTAINER_OF(link, struct forge, link);
        /* A caller's own token is for a configured forge, never for one that the operator's checkout leads to. */
        if (forge->retired || (forge->from_workspace && caller->forge_token))
            continue;
        if (!caller->connections || words_contain(caller->connections, forge->connection->name))
            return forge;
    }
    return NULL;
}

static const char *copy_optional(struct arena *arena, const char *text)
{
    return text ? arena_cstr(arena, str_of(text)) : NULL;
}

const struct caller *caller_copy(struct arena *arena, const struct caller *caller)
{
    struct caller *copy = ARENA_NEW(arena, struct caller);
    *copy = *caller;
    copy->name = arena_cstr(arena, str_of(caller->name));
    copy->forge_token = copy_optional(arena, caller->forge_token);
    copy->account = copy_optional(arena, caller->account);
    copy->credential = copy_optional(arena, caller->credential);
    if (caller->connections) {
        size_t count = words_count(caller->connections);
        const char **names = ARENA_ARRAY(arena, const char *, count + 1);
        while (count-- > 0)
            names[count] = arena_cstr(arena, str_of(caller->connections[count]));
        copy->connections = names;
    }
    return copy;
}

/* A misspelt name would leave on what was meant to be off, so it stops the start. */
static void check_names(struct engine *engine, const char *const *names, bool toolsets)
{
    struct arena *arena = &engine->config->arena;
    for (; names && *names; names++) {
        struct suggestion suggestion = {.given = str_of(*names)};
        bool known = toolsets && strcmp(*names, "all") == 0;
        const char *previous = "";
        for (struct tool_cursor at = {0}; !known && engine_next_tool(engine, &at);) {
            const char *name = toolsets ? at.group->toolset : at.tool->name;
            known = strcmp(name, *names) == 0;
            if (strcmp(name, previous) != 0)
                suggest_offer(&suggestion, str_of(name));
            previous = name;
        }
        if (!known)
            config_fail(engine->config, "there is no %s named %s.%s", toolsets ? "toolset" : "tool",
                        quoted(arena, suggestion.given), suggest_sentence(arena, &suggestion));
    }
}

struct engine *engine_new(struct config *config, const struct tool_group *const *catalog)
{
    struct engine *engine = NEW(struct engine);
    *engine = (struct engine){.references = 1, .config = config, .catalog = catalog};
    engine->runtime = NEW(struct runtime);
    engine->runtime->references = 1;
    engine->max_call_memory = USUAL_CALL_MEMORY;
    list_init(&engine->runtime->locks);
    list_init(&engine->runtime->histories);
    list_init(&engine->runtime->watches);
    list_init(&engine->runtime->watch_buckets);
    list_init(&engine->runtime->tasks);
    fair_queue_init(&engine->runtime->memory_queue);

    list_init(&engine->forges);
    if (config->error)
        return engine;
    check_names(engine, config->toolsets, true);
    check_names(engine, config->excluded_tools, false);
    for (const struct connection *connection = config->connections; connection; connection = connection->next) {
        struct forge *forge = forge_new(config, connection);
        list_append(&engine->forges, &forge->link);
        if (connection->problem)
            log_warn("connection \"%s\" cannot be used: %s", connection->name, connection->problem);
        const char *denial = policy_elevated_denial(engine, &caller_operator, forge);
        if (denial && (config->elevated || connection->elevated_token))
            log_warn("the elevated tier is off for connection \"%s\": %s", connection->name, denial);
    }
    target_open_workspace(engine);
    return engine;
}

static void runtime_release(struct runtime *runtime)
{
    if (--runtime->references > 0)
        return;
    histories_free(runtime);
    arena_free(&runtime->arena);
    free(runtime);
}

void engine_succeed(struct engine *engine, const struct engine *previous)
{
    runtime_release(engine->runtime);
    engine->runtime = previous->runtime;
    engine->runtime->references++;
}

struct engine *engine_retain(struct engine *engine)
{
    engine->references++;
    return engine;
}

void engine_release(struct engine *engine)
{
    if (--engine->references > 0)
        return;
    if (engine->workspace)
        workspace_free(engine->workspace);
    list_each (link, &engine->forges)
        forge_free(CONTAINER_OF(link, struct forge, link));
    runtime_release(engine->runtime);
    config_free(engine->config);
    free(engine);
}
