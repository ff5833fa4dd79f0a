/* Makes, lists and revokes the daemon's personal tokens. */
#include <stdio.h>

#include "auth/tokens.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "cli/cli.h"
#include "config/daemon.h"

enum { MAX_NAME_BYTES = 64 };

struct token_command {
    struct command_line *command_line;
    struct arena *arena;
    struct config *config;
    const char *name;
    struct store *store; /* NULL until opened, and when there is none */
};

static bool open_store(struct token_command *command, bool create)
{
    const char *error;
    command->store = store_open(command->arena, daemon_state_dir(command->config), create, &error);
    if (error)
        log_error("%s", error);
    return !error;
}

static void on_written(void *result, int64_t value)
{
    *(int64_t *)result = value;
}

/* Waits for the transaction's result. */
static int64_t commit(const struct token_command *command, struct transaction *transaction)
{
    int64_t result = STORE_FAILED;
    transaction_commit(transaction, command->arena, on_written, &result);
    loop_run();
    return result;
}

static enum exit_code read_connections(const struct token_command *command, struct token_spec *spec)
{
    const char *list = cli_option(command->command_line, "connections");
    if (!list)
        return EXIT_OK;
    const char *const *names = arena_words(command->arena, str_of(list));
    if (!*names)
        return cli_usage_error("--connections needs at least one name.");
    spec->connections = list;
    for (; *names; names++)
        if (!config_connection(command->config, *names))
            return cli_usage_error("The configuration has no connection named %s",
                                   config_unknown_connection(command->config, *names));
    return EXIT_OK;
}

static enum exit_code read_spec(const struct token_command *command, struct token_spec *spec)
{
    const char *scope = cli_option(command->command_line, "scope"), *days = cli_option(command->command_line, "days");
    struct str name = str_of(command->name);
    *spec = (struct token_spec){command->name, TIER_WRITE, .days = TOKEN_DEFAULT_DAYS};
    if (name.len == 0 || name.len > MAX_NAME_BYTES || !str_is_word(name, "-_.@"))
        return cli_usage_error("A token's name has 1 to %d ASCII letters, digits and -_.@ in it.", MAX_NAME_BYTES);
    if (scope && !token_scope_parse(str_of(scope), &spec->scope))
        return cli_usage_error("--scope takes one of: %s.", words_joined(command->arena, tier_names));
    if (days && (!str_to_int(str_of(days), &spec->days) || spec->days < 1 || spec->days > TOKEN_MAX_DAYS))
        return cli_usage_error("--days takes a whole number from 1 to %d.", TOKEN_MAX_DAYS);
    return read_connections(command, spec);
}

static enum exit_code create(struct token_command *command)
{
    struct token_spec spec;
    enum exit_code code = read_spec(command, &spec);
    if (code != EXIT_OK)
        return code;
    const char *secret = token_generate(command->arena, TOKEN_PREFIX);
    if (!open_store(command, true))
        return EXIT_FAILED;
    struct transaction *transaction = transaction_begin(command->store);
    tokens_add(transaction, command->arena, &spec, secret);
    int64_t expires = commit(command, transaction);
    if (expires == 0)
        log_error("there is already a token named \"%s\"; revoke it first, or choose another name", spec.name);
    if (expires <= 0)
        return EXIT_FAILED;
    cli_print(str_of(secret));
    log_info("the token \"%s\" has the scope %s and expires at %s; it is not shown again", spec.name,
             tier_names[spec.scope], timestamp_format(command->arena, expires));
    return EXIT_OK;
}

static void print_token(struct arena *arena, int width, const struct json *token)
{
    int64_t expires = json_get_int(token, "expires"), used = json_get_int(token, "last_used");
    const char *connections = json_get_cstr(token, "connections");
    printf("%-*s  %-8s  %-20s  %-20s  %s\n", width, json_get_cstr(token, "name"), json_get_cstr(token, "scope"),
           expires > timestamp_now() ? timestamp_format(arena, expires) : "expired",
           used ? timestamp_format(arena, used) : "never", connections ? connections : "all");
}

static enum exit_code list(struct token_command *command)
{
    if (!open_store(command, false))
        return EXIT_FAILED;
    const struct json *tokens = command->store ? tokens_list(command->store, command->arena) : NULL;
    if (command->store && !tokens)
        return EXIT_FAILED;
    size_t width = strlen("NAME");
    json_each (token, tokens)
        width = MAX(width, json_get_str(token, "name").len);
    printf("%-*s  %-8s  %-20s  %-20s  %s\n", (int)width, "NAME", "SCOPE", "EXPIRES", "LAST USED", "CONNECTIONS");
    json_each (token, tokens)
        print_token(command->arena, (int)width, token);
    return EXIT_OK;
}

static enum exit_code revoke_named(struct token_command *command)
{
    if (!open_store(command, false))
        return EXIT_FAILED;
    int64_t revoked = 0;
    if (command->store) {
        struct transaction *transaction = transaction_begin(command->store);
        tokens_revoke(transaction, command->name);
        revoked = commit(command, transaction);
    }
    /* The name is left out: it may be the token itself. */
    if (revoked == 0)
        log_error("there is no token of that name; `token list` shows the names");
    return revoked > 0 ? EXIT_OK : EXIT_FAILED;
}

static enum exit_code run(struct command_line *command_line)
{
    struct str action = str_of(command_line->operand_count > 0 ? command_line->operands[0] : NULL);
    enum exit_code (*act)(struct token_command *) = str_is(action, "create")   ? create
                                                    : str_is(action, "revoke") ? revoke_named
                                                    : str_is(action, "list")   ? list
                                                                               : NULL;
    if (!act || command_line->operand_count != (act == list ? 1 : 2))
        return cli_usage_error("Use token create NAME, token list or token revoke NAME.");
    struct token_command command = {command_line, &command_line->arena, config_load(&command_line->flags),
                                    act == list ? NULL : command_line->operands[1]};
    if (command.config->error)
        log_error("%s", command.config->error);
    enum exit_code code = command.config->error ? EXIT_USAGE : act(&command);
    store_close(command.store);
    loop_run();
    config_free(command.config);
    return code;
}

static const struct cli_option options[] = {
    {"scope", "SCOPE", "read, write (the default) or elevated"},
    {"days", "N", "how long the new token lasts (90)"},
    {"connections", "LIST", "confine it to these connections"},
    {0},
};

const struct command command_token = {"token", "create|revoke NAME, list", "manage the daemon's personal tokens",
                                      options, run};
