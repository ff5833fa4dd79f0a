/* Asks for a forge token, tries it, and saves it. */
#include <stdio.h>
#include <uv.h>

#include "base/log.h"
#include "cli/cli.h"
#include "config/saved_logins.h"
#include "config/sources.h"
#include "platform/terminal.h"

#define TOKEN_PAGE "/user/settings/applications"

enum { MAX_TOKEN_BYTES = 4096 };

/* People also type a bare host, or paste the address of the page that makes tokens. */
static struct connection *connection_at(struct arena *arena, const char *address, const char **problem)
{
    struct str text = str_trim(str_of(address));
    str_take_suffix(&text, TOKEN_PAGE);
    const char *url = arena_printf(arena, "%s%.*s", str_contains(text, "://") ? "" : "https://", STR_ARG(text));
    struct connection *connection = connection_new(arena, NULL, url, problem);
    if (connection)
        connection->name = connection->base.authority;
    return connection;
}

static const struct connection *configured_for(const struct config *config, const struct connection *wanted)
{
    const struct connection *connection = config->connections;
    while (connection && !connection_same_server(connection, wanted))
        connection = connection->next;
    return connection;
}

/* NULL after saying why there is none. */
static const char *ask_for_token(struct config *config, const struct connection *connection)
{
    (void)fprintf(stderr,
                  "Make a token at %s" TOKEN_PAGE " with these permissions:\n"
                  "  repository, issue, notification    Read and write (Read, if nothing may be changed)\n"
                  "  user, organization                 Read\n"
                  "Where the forge can limit a token to chosen repositories, that is the safest kind. Such a token\n"
                  "can have only repository and issue, so it cannot read notifications, users or organisations.\n",
                  url_text(&config->arena, &connection->base));
    char line[MAX_TOKEN_BYTES];
    int status = terminal_read_secret("Paste the token (it is not shown): ", line, sizeof line);
    const char *typed = arena_cstr(&config->arena, str_trim(str_without_bom(str_of(line)))), *problem = NULL;
    const char *token = status == 0 ? config_secret(config, &(struct secret_source){typed}, "token", &problem) : NULL;
    if (!token)
        log_error("Nothing was saved: %s.", status == UV_E2BIG ? "that is too long for a token"
                                            : status < 0       ? uv_strerror(status)
                                            : *typed           ? "a token is one word, without spaces"
                                                               : "no token was given");
    return token;
}

/* Runs doctor on this connection alone. A configured connection to the same server lends its TLS settings and headers.
 */
static bool token_works(struct command_line *command_line, struct connection *connection)
{
    struct config *trial = config_load(&command_line->flags);
    const struct connection *configured = configured_for(trial, connection);
    if (configured) {
        connection->tls = configured->tls;
        connection->headers = configured->headers;
    }
    trial->connections = connection;
    trial->default_connection = connection->name;
    trial->workspace = NULL;
    trial->elevated = false;
    command_line->config = trial;
    return command_doctor.run(command_line) == EXIT_OK;
}

/* The configuration comes before saved logins, which would surprise somebody who has just logged in. */
static void say_when_it_is_used(struct command_line *command_line, const struct connection *connection)
{
    struct config *config = config_load(&command_line->flags);
    const struct connection *configured = configured_for(config, connection);
    if (!configured)
        printf("Your configuration names other forges, so this login serves only checkouts from this one. To use it "
               "anywhere, add a connection with this \"baseUrl\" and no token.\n");
    else if (!str_is(str_of(connection->token), configured->token))
        printf("The connection \"%s\" names a token of its own. Remove that to use this login.\n", configured->name);
    else
        printf("Next, `forgejo-mcp setup CLIENT` prints the entry for your assistant.\n");
    config_free(config);
}

static enum exit_code log_in(struct command_line *command_line, struct config *config, struct connection *connection)
{
    bool removing = cli_option(command_line, "remove") != NULL;
    if (!removing && !(connection->token = ask_for_token(config, connection)))
        return EXIT_FAILED;
    if (!removing && !token_works(command_line, connection)) {
        (void)fflush(stdout);
        log_error("Nothing was saved, since the check above failed.");
        return EXIT_FAILED;
    }
    const char *problem = saved_logins_write(config, connection, connection->token);
    if (problem) {
        log_error("%s.", problem);
        return EXIT_FAILED;
    }
    printf("%s %s.\n", removing ? "Removed from" : "Saved in", login_files_find(config).paths[LOGINS_OWN]);
    if (!removing)
        say_when_it_is_used(command_line, connection);
    return EXIT_OK;
}

static enum exit_code run(struct command_line *command_line)
{
    if (command_line->operand_count != 1)
        return cli_usage_error("login takes the forge's address alone, such as https://codeberg.org. It asks for the "
                               "token, or reads it from standard input.");
    const char *problem;
    struct connection *connection = connection_at(&command_line->arena, command_line->operands[0], &problem);
    if (!connection)
        return cli_usage_error("The forge's address %s.", problem);
    struct config *config = config_load(&command_line->flags);
    if (config->error)
        log_error("%s", config->error);
    enum exit_code code = config->error ? EXIT_USAGE : log_in(command_line, config, connection);
    config_free(config);
    return code;
}

static const struct cli_option options[] = {
    {"remove", NULL, "forget the saved token"},
    {0},
};

const struct command command_login = {"login", "URL", "check a forge token and save it", options, run};
