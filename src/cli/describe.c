#include "cli/describe.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/policy.h"
#include "engine/request.h"
#include "engine/schema.h"

static const struct schema_context plain_context = {0};

static void add_param_line(struct arena *arena, struct buf *out, const struct tool *tool, const struct param *param,
                           bool required)
{
    const char *const *choices = param_choices(arena, tool, param);
    buf_printf(out, "- `%s` (%s%s%s", param->name, param->list ? "list of " : "",
               param->type == PARAM_TIME   ? "time"
               : param->type == PARAM_DATE ? "date"
                                           : schema_type_name(param),
               required ? ", required" : "");
    if (param->fallback)
        buf_printf(out, ", default %s", param->fallback);
    buf_add_char(out, ')');
    if (param->description)
        buf_printf(out, ": %s", param->description);
    if (choices)
        buf_printf(out, "%s %s", param->description ? ". From:" : ":", words_joined(arena, choices));
    buf_add_char(out, '\n');
}

static void add_param_lines(struct arena *arena, struct buf *out, const struct tool *tool,
                            const struct signature *signature, int indent)
{
    for (size_t i = 0; signature->params[i]; i++) {
        const struct param *param = signature->params[i];
        if (!schema_shows(&plain_context, tool, param) || param == &param_owner || param == &param_repo ||
            param == &param_page || param == &param_limit || param == &param_cursor)
            continue;
        buf_printf(out, "%*s", indent, "");
        add_param_line(arena, out, tool, param, signature->required >> i & 1);
        struct signature members;
        object_signature(param, &members);
        add_param_lines(arena, out, tool, &members, indent + 2);
    }
}

void describe_as_text(struct arena *arena, struct buf *out, const struct tool *tool)
{
    buf_printf(out, "### %s\n\n%s\n\nTier: %s%s.%s%s%s\n", tool->name, tool->summary, tier_names[tool_tier(tool)],
               tool->effect >= EFFECT_DESTRUCTIVE ? ", destructive" : "", tool->listed ? " Listed by default." : "",
               tool->scope == SCOPE_REPOSITORY ? " Takes `owner` and `repo`." : "",
               tool_is_paged(tool) ? " Takes `page` and `limit`." : "");
    struct signature signature;
    tool_signature(tool, &signature);
    struct buf *lines = arena_buf(arena);
    add_param_lines(arena, lines, tool, &signature, 0);
    if (lines->len > 0)
        buf_printf(out, "\n%s", buf_cstr(lines));
}

static void add_route(struct buf *out, const struct tool *tool)
{
    const struct endpoint *endpoint = endpoint_model(tool->endpoint);
    struct signature signature;
    tool_signature(tool, &signature);
    json_open_at(out, "route", '{');
    json_put_int(out, "endpoint", tool->endpoint);
    json_put_cstr(out, "method", llhttp_method_name(endpoint->method));
    json_put_cstr(out, "path", endpoint->path);
    json_put_flag(out, "has_steps", tool->start != NULL);
    json_open_at(out, endpoint->method == HTTP_GET ? "query" : "body", '[');
    param_each (param, signature.params)
        if (!param->local && endpoint->path && !endpoint_names(endpoint, param->name))
            json_add_cstr(out, param->wire ? param->wire : param->name);
    json_close(out, ']');
    json_close(out, '}');
}

void describe_as_json(struct arena *arena, struct buf *out, const char *toolset, const struct tool *tool)
{
    json_open(out, '{');
    schema_add_tool(arena, out, &plain_context, tool);
    schema_add_annotations(out, tool);
    json_put_cstr(out, "toolset", toolset);
    json_put_cstr(out, "tier", tier_names[tool_tier(tool)]);
    json_put_bool(out, "listed", tool->listed);
    if (tool->endpoint)
        add_route(out, tool);
    json_close(out, '}');
}
