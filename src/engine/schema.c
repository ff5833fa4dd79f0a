#include "engine/schema.h"

#include <ctype.h>

#include "base/json_write.h"
#include "engine/checkout.h"

struct writer {
    struct arena *arena;
    struct buf *out;
    const struct schema_context *context;
    const struct tool *tool;
};

struct schema_context schema_context_for(struct arena *arena, const struct engine *engine, const struct caller *caller)
{
    size_t count = 0;
    for (const struct forge *forge = NULL; (forge = engine_next_forge(engine, caller, forge));)
        count++;
    const char **names = ARENA_ARRAY(arena, const char *, count + 1), **end = names;
    for (const struct forge *forge = NULL; (forge = engine_next_forge(engine, caller, forge));)
        *end++ = forge->connection->name;
    return (struct schema_context){count > 1 ? names : NULL, target_remote(engine, caller) != NULL};
}

bool schema_shows(const struct schema_context *context, const struct tool *tool, const struct param *param)
{
    if (param == &param_connection)
        return context->connections && (tool->scope == SCOPE_REPOSITORY || tool->scope == SCOPE_FORGE);
    return true;
}

static bool schema_requires(const struct schema_context *context, const struct tool *tool,
                            const struct signature *signature, size_t index)
{
    return signature->required >> index & 1 ||
           (signature->params[index] == &param_repo && (!context->has_repository || tool->no_workspace));
}

const char *schema_type_name(const struct param *param)
{
    return param->type == PARAM_INTEGER   ? "integer"
           : param->type == PARAM_BOOLEAN ? "boolean"
           : param->type == PARAM_OBJECT  ? "object"
                                          : "string";
}

static const char *schema_description(struct arena *arena, const struct tool *tool)
{
    return tool->effect == EFFECT_ELEVATED ? arena_printf(arena, "[ELEVATED — DESTRUCTIVE] %s", tool->summary)
                                           : tool->summary;
}

static void add_members(const struct writer *writer, const struct signature *signature);

static void add_type(const struct writer *writer, const struct param *param)
{
    json_put_cstr(writer->out, "type", schema_type_name(param));
    /* A view's field names are too many for every schema; a wrong one is answered with the list. */
    const char *const *choices = param == &param_connection ? writer->context->connections
                                 : param == &param_fields   ? NULL
                                                            : param_choices(writer->arena, writer->tool, param);
    if (choices)
        json_put_words(writer->out, "enum", choices);
    if (param->type == PARAM_OBJECT) {
        struct signature members;
        object_signature(param, &members);
        add_members(writer, &members);
    }
}

static void add_property(const struct writer *writer, const struct param *param)
{
    struct buf *out = writer->out;
    json_open_at(out, param->name, '{');
    if (param->list) {
        json_put_cstr(out, "type", "array");
        json_open_at(out, "items", '{');
    }
    add_type(writer, param);
    if (param->list)
        json_close(out, '}');
    json_put_cstr(out, "description", param->description);
    json_close(out, '}');
}

static void add_members(const struct writer *writer, const struct signature *signature)
{
    const char *required[COUNT_OF(signature->params)] = {0}, **end = required;
    json_open_at(writer->out, "properties", '{');
    for (size_t i = 0; signature->params[i]; i++) {
        if (schema_shows(writer->context, writer->tool, signature->params[i]))
            add_property(writer, signature->params[i]);
        if (schema_requires(writer->context, writer->tool, signature, i))
            *end++ = signature->params[i]->name;
    }
    json_close(writer->out, '}');
    if (required[0])
        json_put_words(writer->out, "required", required);
}

void schema_add_tool(struct arena *arena, struct buf *out, const struct schema_context *context,
                     const struct tool *tool)
{
    struct signature signature;
    tool_signature(tool, &signature);
    json_put_cstr(out, "name", tool->name);
    json_put_cstr(out, "description", schema_description(arena, tool));
    json_open_at(out, "inputSchema", '{');
    json_put_cstr(out, "type", "object");
    add_members(&(struct writer){arena, out, context, tool}, &signature);
    json_close(out, '}');
}

/* "pr_build_wait" is shown to people as "PR build wait". */
static void add_title(struct buf *out, const struct tool *tool)
{
    json_open_at(out, "title", '"');
    for (struct str rest = str_of(tool->name); rest.len > 0;) {
        struct str word = str_cut(&rest, '_');
        bool is_acronym = str_is(word, "pr") || str_is(word, "ci");
        for (size_t i = 0; i < word.len; i++)
            buf_add_char(out, (char)(is_acronym || word.data + i == tool->name ? toupper(word.data[i]) : word.data[i]));
        buf_add_char(out, rest.len > 0 ? ' ' : '"');
    }
}

void schema_add_annotations(struct buf *out, const struct tool *tool)
{
    add_title(out, tool);
    json_open_at(out, "annotations", '{');
    json_put_bool(out, "readOnlyHint", tool->effect == EFFECT_READ);
    json_put_bool(out, "destructiveHint", tool->effect >= EFFECT_DESTRUCTIVE);
    json_put_bool(out, "idempotentHint", tool->effect == EFFECT_READ || tool->idempotent);
    json_put_bool(out, "openWorldHint", tool->scope != SCOPE_CHECKOUT);
    json_close(out, '}');
    if (tool->effect == EFFECT_ELEVATED)
        json_put_raw(out, "_meta", STR("{\"anthropic/requiresUserInteraction\":true}"));
}
