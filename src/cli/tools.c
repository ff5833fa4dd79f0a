#include "base/json_write.h"
#include "cli/cli.h"
#include "cli/describe.h"
#include "engine/policy.h"

static void add_reference(struct arena *arena, struct buf *out, const struct engine *engine)
{
    const char *toolset = "";
    for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);) {
        if (strcmp(toolset, at.group->toolset) != 0)
            buf_printf(out, "\n## Toolset %s\n", at.group->toolset);
        toolset = at.group->toolset;
        buf_add_char(out, '\n');
        describe_as_text(arena, out, at.tool);
    }
}

static void add_table(struct buf *out, const struct engine *engine)
{
    for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);) {
        const char *state = policy_tool_denial(engine, &caller_operator, at.tool) ? "off"
                            : policy_lists(engine, &caller_operator, at.tool)     ? "listed"
                                                                                  : "on";
        buf_printf(out, "%-31s %-9s %-8s %-6s %s\n", at.tool->name, at.group->toolset, tier_names[tool_tier(at.tool)],
                   state, at.tool->summary);
    }
}

static void add_all_as_json(struct arena *arena, struct buf *out, const struct engine *engine)
{
    json_open(out, '[');
    for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);)
        describe_as_json(arena, out, at.group->toolset, at.tool);
    json_close(out, ']');
}

static enum exit_code describe(struct command_line *command_line, const struct engine *engine)
{
    struct arena *arena = &command_line->arena;
    struct buf *out = arena_buf(arena);
    struct str name = str_of(command_line->operand_count > 0 ? command_line->operands[0] : NULL);
    const struct tool *tool = engine_tool(engine, name);
    bool as_json = cli_option(command_line, "json") != NULL;
    if (!tool && command_line->operand_count > 0)
        return cli_usage_error("%s", policy_unknown_tool(arena, engine, &caller_operator, name));
    if (tool && as_json)
        describe_as_json(arena, out, engine_toolset(engine, tool), tool);
    else if (tool)
        describe_as_text(arena, out, tool);
    else if (as_json)
        add_all_as_json(arena, out, engine);

    else if (cli_option(command_line, "markdown"))
        add_reference(arena, out, engine);
    else
        add_table(out, engine);
    cli_print(buf_str(out));
    return EXIT_OK;
}

static enum exit_code run(struct command_line *command_line)
{
    if (command_line->operand_count > 1)
        return cli_usage_error("tools takes one tool's name at most.");
    struct engine *engine = cli_engine(command_line);
    if (!engine)
        return EXIT_USAGE;
    enum exit_code code = describe(command_line, engine);
    engine_release(engine);
    return code;
}

static const struct cli_option options[] = {
    {"json", NULL, "print schemas and routes as JSON"},

    {"markdown", NULL, "print the whole reference"},
    {0},
};

const struct command command_tools = {"tools", "[TOOL]", "list the tools, or describe one", options, run};
