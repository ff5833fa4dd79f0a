/* Gives the shells' completion scripts their words, from the same tables that the commands use. */
#include <stdio.h>

#include "base/log.h"
#include "cli/cli.h"
#include "config/clients.h"
#include "engine/params.h"
#include "tools/catalog.h"

static const struct engine every_tool = {.catalog = catalog};

static void print_options(const struct cli_option *option)
{
    for (; option && option->name; option++)
        printf("--%s\n", option->name);
}

static void print_tools(bool toolsets)
{
    for (struct tool_cursor at = {0}; engine_next_tool(&every_tool, &at);)
        if (!toolsets || at.tool == at.group->tools)
            puts(toolsets ? at.group->toolset : at.tool->name);
}

static void print_arguments(const struct tool *tool)
{
    struct signature signature;
    tool_signature(tool, &signature);
    param_each (param, signature.params)
        printf("%s=\n", param->name);
}

static void print_operands(const struct command *command, const char *previous, const struct tool *tool)
{
    bool is_first = command->name && strcmp(previous, command->name) == 0;
    if (!command->name) {
        for (const struct command *const *each = cli_commands + 1; *each; each++)
            if ((*each)->summary)
                puts((*each)->name);
    } else if (command == &command_call && tool) {
        print_arguments(tool);
    } else if (command == &command_call || command == &command_tools) {
        print_tools(false);
    } else if (command == &command_setup && is_first) {
        for (const struct mcp_client *client = mcp_clients; client->name; client++)
            puts(client->name);
    } else if (command == &command_token && is_first) {
        puts("create\nlist\nrevoke");
    }
}

/* The operands are the words typed so far; the last is the one being completed. */
static enum exit_code run(struct command_line *command_line)
{
    const struct command *command = cli_commands[0];
    const struct tool *tool = NULL;
    const char *previous = "";
    for (int i = 0; i + 1 < command_line->operand_count; i++) {
        previous = command_line->operands[i];
        tool = tool ? tool : engine_tool(&every_tool, str_of(previous));
        for (const struct command *const *each = cli_commands + 1; !command->name && *each; each++)
            if (strcmp(previous, (*each)->name) == 0)
                command = *each;
    }
    if (strcmp(previous, "--toolsets") == 0 || strcmp(previous, "--exclude-tools") == 0) {
        print_tools(strcmp(previous, "--toolsets") == 0);
    } else if (strcmp(previous, "--log-level") == 0) {
        for (const char *const *name = log_level_names; *name; name++)
            puts(*name);
    } else if (command_line->operand_count > 0 && command_line->operands[command_line->operand_count - 1][0] == '-') {
        print_options(cli_common_options);
        print_options(command->options);
    } else if (strcmp(previous, "--config") != 0 && strcmp(previous, "--workspace") != 0) {
        print_operands(command, previous, tool);
    }
    return EXIT_OK;
}

const struct command command_complete = {"complete", .run = run};
