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
               param->type == PARAM_TIME ? "time" : schema_type_name(param), required ? ", required" : "");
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
            param == &param_page || param == &param_limit)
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
               tool->reply == REPLY_PAGED ? " Takes `page` and `limit`." : "");
    struct signature signature;
    tool_signature(tool, &signature);
    struct buf *lines = arena_buf(arena);
    add_param_lines(arena, lines, tool, &signature, 0);
    if (lines->len > 0)
        buf_printf(out, "\n%s", buf_cstr(lines));
}

static void add_sent(struct buf *out, const struct route *route, param_list params, bool in_query)
{
    param_each (param, params)
        if (param->place != PLACE_LOCAL && !route_names(route, param->name) &&
            in_query == (route->method == HTTP_GET || param->place == PLACE_QUERY))
            json_add_cstr(out, param->wire ? param->wire : param->name);
}

static void add_field_paths(struct arena *arena, struct buf *out, const struct view *view, const char *prefix)
{
    for (size_t i = 0; view && i < view->count; i++) {
        const struct field *field = &view->fields[i];
        json_add_cstr(out, arena_printf(arena, "%s%s", prefix, field->path));
        add_field_paths(arena, out, field->view, arena_printf(arena, "%s%s.", prefix, field->path));
    }
}

static void add_route(struct arena *arena, struct buf *out, const struct tool *tool)
{
    const struct route *route = &tool->route;
    json_open_at(out, "route", '{');
    json_put_cstr(out, "method", llhttp_method_name(route->method));
    json_put_cstr(out, "path", route->path);
    json_put_flag(out, "has_steps", tool->start != NULL);
    json_put_cstr(out, "rows_key", route->paging.rows_key);
    for (int in_query = 1; in_query >= 0; in_query--) {
        json_open_at(out, in_query ? "query" : "body", '[');
        add_sent(out, route, tool->required, in_query);
        add_sent(out, route, tool->optional, in_query);
        json_close(out, ']');
    }
    json_open_at(out, "fields", '[');
    add_field_paths(arena, out, tool->view, "");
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
    if (tool->route.path)
        add_route(arena, out, tool);
    json_close(out, '}');
}
