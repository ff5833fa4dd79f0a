#include <stdio.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "base/version.h"
#include "cli/cli.h"
#include "config/clients.h"
#include "config/sources.h"

/* A client starts the server in another folder. */
static const char *absolute(struct arena *arena, const char *path)
{
    char *resolved = path ? realpath(path, NULL) : NULL;
    if (resolved)
        arena_on_free(arena, free, resolved);
    return resolved ? resolved : path;
}

/* The options given to setup, which the entry passes on. */
static const char *const *arguments_of(struct command_line *command_line, const struct config *config)
{
    struct arena *arena = &command_line->arena;
    const char **arguments = ARENA_ARRAY(arena, const char *, 2 * command_line->options->count + 3), **end = arguments;
    if (config->path) {
        *end++ = "--config";
        *end++ = absolute(arena, config->path);
    }
    json_each (option, command_line->options) {
        if (str_is(option->key, "config"))
            continue;
        *end++ = arena_printf(arena, "--%s", option->key.data);
        if (!str_is(option->key, "read-only"))
            *end++ = str_is(option->key, "workspace") ? absolute(arena, option->text.data) : option->text.data;
    }
    return arguments;
}

static void describe_command(struct command_line *command_line, struct config *config, struct client_target *target)
{
    struct arena *arena = &command_line->arena;
    const char *base_url = config_variable(config, "FORGEJO_BASE_URL"),
               *token_file = config_variable(config, "FORGEJO_TOKEN_FILE");
    const char **environment = ARENA_ARRAY(arena, const char *, 5);
    *target =
        (struct client_target){absolute(arena, "/proc/self/exe"), arguments_of(command_line, config), environment};
    if (config->connections && !base_url)
        return;
    environment[0] = "FORGEJO_BASE_URL";
    environment[1] = base_url ? base_url : "https://git.example.com";
    environment[2] = "FORGEJO_TOKEN_FILE";
    environment[3] = token_file ? absolute(arena, token_file) : "~/.config/" PROGRAM_NAME "/token";
    if (!token_file)
        (void)fprintf(stderr, "Save your forge token in %s, readable only by you.\n", environment[3]);
}

static enum exit_code print_entry(struct command_line *command_line, const struct mcp_client *client)
{
    struct client_target target = {.url = cli_option(command_line, "url")};
    struct url url;
    if (target.url && !url_parse(&command_line->arena, str_of(target.url), &url))
        return cli_usage_error("--url must be the daemon's address, such as https://mcp.example.com/mcp.");
    if (client->syntax == CLIENT_HOSTED && !(target.url && url.secure))
        return cli_usage_error(
            "%s connects from its vendor's network: give the daemon's public https address with --url.", client->title);
    struct engine *engine = target.url ? NULL : cli_engine(command_line);
    if (!target.url && !engine)
        return EXIT_USAGE;
    if (engine)
        describe_command(command_line, engine->config, &target);
    struct buf *entry = arena_buf(&command_line->arena);
    client_add_entry(&command_line->arena, entry, client, &target);
    (void)fprintf(stderr, "For %s, put this in %s:\n", client->title, client->place);
    cli_print(buf_str(entry));
    if (engine)
        engine_release(engine);
    return EXIT_OK;
}

static enum exit_code run(struct command_line *command_line)
{
    struct suggestion suggestion = {.given =
                                        str_of(command_line->operand_count == 1 ? command_line->operands[0] : NULL)};
    struct buf *names = arena_buf(&command_line->arena);
    for (const struct mcp_client *client = mcp_clients; client->name; client++) {
        if (str_is_nocase(suggestion.given, client->name) || str_is_nocase(suggestion.given, client->title))
            return print_entry(command_line, client);
        suggest_offer(&suggestion, str_of(client->name));
        buf_join(names, ", ", str_of(client->name));
    }
    return cli_usage_error("setup takes one of: %s.%s", buf_cstr(names),
                           suggest_sentence(&command_line->arena, &suggestion));
}

static const struct cli_option options[] = {
    {"url", "URL", "connect to a daemon there, instead of starting a process"},
    {0},
};

const struct command command_setup = {"setup", "CLIENT", "print the entry for an MCP client", options, run};
