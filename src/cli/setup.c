/* Prints the entry that makes an MCP client start this program, or connect to a daemon. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "base/suggest.h"
#include "base/version.h"
#include "cli/cli.h"
#include "config/clients.h"
#include "config/sources.h"
#include "process/process.h"

/* A client starts the server in another folder. */
static const char *absolute(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_cstr(arena, str_of(resolved)) : path;
}

/* The npm package's launcher says how to start it again, because npx keeps the program itself only in a cache. */
static void add_program(struct config *config, struct buf *words)
{
    const char *launcher = config_variable(config, "FORGEJO_MCP_LAUNCHER");
    const char *const *launcher_words = arena_words(&config->arena, str_of(launcher));
    char path[PATH_MAX];
    size_t len = sizeof path;
    if (words_count(launcher_words) > 0)
        argv_add(words, launcher_words);
    else
        argv_add(words, WORDS(uv_exepath(path, &len) == 0 ? absolute(&config->arena, path) : PROGRAM_NAME));
}

/* The options that were given to setup are passed on. */
static void add_options(struct command_line *command_line, struct config *config, const struct mcp_client *client,
                        struct buf *words)
{
    struct arena *arena = &command_line->arena;
    if (config->path)
        argv_add(words, WORDS("--config", absolute(arena, config->path)));
    const char *toolsets = command_line->flags.toolsets;
    if (!toolsets)
        toolsets = config_variable(config, "FORGEJO_MCP_TOOLSETS");
    if (toolsets || client->searches_tools)
        argv_add(words, WORDS("--toolsets", toolsets ? toolsets : "all"));
    json_each (option, command_line->options) {
        if (str_is(option->key, "config") || str_is(option->key, "toolsets"))
            continue;
        argv_add(words, WORDS(arena_printf(arena, "--%s", option->key.data)));
        if (!str_is(option->key, "read-only"))
            argv_add(words,
                     WORDS(str_is(option->key, "workspace") ? absolute(arena, option->text.data) : option->text.data));
    }
}

static void add_variables(struct config *config, struct buf *pairs, const char *const *names)
{
    for (; *names; names++) {
        const char *value = config_variable(config, *names);
        if (value)
            argv_add(pairs, WORDS(*names, str_ends(str_of(*names), "_FILE") ? absolute(&config->arena, value) : value));
    }
}

static const char *const *environment_of(struct config *config)
{
    struct buf *pairs = arena_buf(&config->arena);
    if (config_variable(config, "FORGEJO_BASE_URL"))
        add_variables(config, pairs, WORDS("FORGEJO_BASE_URL", "FORGEJO_TOKEN_FILE"));
    add_variables(config, pairs, WORDS("SSL_CERT_FILE"));
    add_variables(config, pairs, config_setting_variables);
    return argv_of(pairs);
}

static const char *const *secrets_of(struct config *config)
{
    struct buf *names = config->secret_variables ? config->secret_variables : arena_buf(&config->arena);
    for (const char *const *name = WORDS("FORGEJO_TOKEN", "FORGEJO_MCP_ELEVATED_TOKEN"); *name; name++)
        if (config_variable(config, *name))
            buf_join(names, ",", str_of(*name));
    return arena_words(&config->arena, buf_str(names));
}

static struct client_target describe_command(struct command_line *command_line, struct config *config,
                                             const struct mcp_client *client)
{
    struct buf *words = arena_buf(&config->arena);
    add_program(config, words);
    add_options(command_line, config, client, words);
    struct client_target target = {argv_of(words)[0], argv_of(words) + 1, environment_of(config), secrets_of(config)};
    if (!config->connections)
        (void)fprintf(stderr, "No forge is configured yet: run `" PROGRAM_NAME " login URL`.\n");
    if (words_count(target.secrets) > 0 && !client->reference && client->syntax != CLIENT_CODEX)
        (void)fprintf(stderr, "%s may not see %s. Save the token with `" PROGRAM_NAME " login URL` instead.\n",
                      client->title, words_joined(&config->arena, target.secrets));
    return target;
}

/* The table's empty last row when there is none. */
static const struct mcp_client *client_named(struct str name)
{
    const struct mcp_client *client = mcp_clients;
    while (client->name && !str_is_nocase(name, client->name) && !str_is_nocase(name, client->title))
        client++;
    return client;
}

static enum exit_code print_entry(struct command_line *command_line, const struct mcp_client *client)
{
    struct client_target target = {.url = cli_option(command_line, "url")};
    struct url url;
    if (target.url && !url_parse(&command_line->arena, str_of(target.url), &url))
        return cli_usage_error("--url must be the daemon's address, such as https://mcp.example.com/mcp.");
    const char *title = client->title;
    if (target.url && client->remote_client)
        client = client_named(str_of(client->remote_client));
    if (client->syntax == CLIENT_HOSTED && !(target.url && url.secure))
        return cli_usage_error(
            "%s connects from its vendor's network: give the daemon's public https address with --url.", title);
    struct engine *engine = target.url ? NULL : cli_engine(command_line);
    if (!target.url && !engine)
        return EXIT_USAGE;
    if (engine)
        target = describe_command(command_line, engine->config, client);
    struct buf *entry = arena_buf(&command_line->arena);
    client_add_entry(&command_line->arena, entry, client, &target);
    (void)fprintf(stderr, "For %s, put this in %s:\n", title, client->place);
    cli_print(buf_str(entry));
    if (engine)
        engine_release(engine);
    return EXIT_OK;
}

static enum exit_code run(struct command_line *command_line)
{
    struct suggestion suggestion = {.given =
                                        str_of(command_line->operand_count == 1 ? command_line->operands[0] : NULL)};
    const struct mcp_client *client = client_named(suggestion.given);
    if (client->name)
        return print_entry(command_line, client);
    struct buf *names = arena_buf(&command_line->arena);
    /* A vendor's name stands equally for each of its clients. */
    struct suggestion of_vendor = {0};
    for (client = mcp_clients; client->name; client++) {
        struct str rest = str_of(client->name);
        if (str_equal_nocase(str_cut(&rest, '-'), suggestion.given) && of_vendor.count < COUNT_OF(of_vendor.nearest))
            of_vendor.nearest[of_vendor.count++] = str_of(client->name);
        suggest_offer(&suggestion, str_of(client->name));
        buf_join(names, ", ", str_of(client->name));
    }
    return cli_usage_error("setup takes one of: %s.%s", buf_cstr(names),
                           suggest_sentence(&command_line->arena, of_vendor.count > 0 ? &of_vendor : &suggestion));
}

static const struct cli_option options[] = {
    {"url", "URL", "connect to a daemon there, instead of starting a process"},
    {0},
};

const struct command command_setup = {"setup", "CLIENT", "print the entry for an MCP client", options, run};
