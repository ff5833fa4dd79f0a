#include "workspace/cli_token.h"

#include <stdlib.h>

#include "base/yaml_tree.h"
#include "config/saved_logins.h"
#include "config/sources.h"

#define MAX_GLAB_BYTES (256 * KIB)

static const char *const program_names[] = {
    [PROGRAM_GH] = "gh", [PROGRAM_GLAB] = "glab", [PROGRAM_TEA] = "tea", [PROGRAM_FJ] = "fj"};

enum token_program cli_token_lender(const struct connection *connection)
{
    return connection->token                  ? PROGRAM_NONE
           : connection->kind == FORGE_GITHUB ? PROGRAM_GH
           : connection->kind == FORGE_GITLAB ? PROGRAM_GLAB
                                              : connection->renewer;
}

const char *cli_token_program(const struct connection *connection)
{
    return program_names[cli_token_lender(connection)];
}

/* glab offers the token in its environment to any host, so that is passed on only for the host it was set for. */
static bool environment_is_for(const char *authority)
{
    const char *const *name = WORDS("GITLAB_HOST", "GITLAB_URI", "GL_HOST");
    while (*name && str_of(getenv(*name)).len == 0)
        name++;
    struct str host = str_of(*name ? getenv(*name) : "gitlab.com");
    if (!str_take_prefix(&host, "https://"))
        str_take_prefix(&host, "http://");
    return str_is_nocase(str_cut(&host, '/'), authority);
}

static struct process_options command(struct arena *arena, const struct connection *connection,
                                      const char *const *arguments)
{
    static const char *const github_variables[] = {"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN",
                                                   "GITHUB_ENTERPRISE_TOKEN", NULL};
    static const char *const gitlab_variables[] = {"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", NULL};
    static const char *const quiet[] = {"GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "GLAB_CHECK_UPDATE=false",
                                        "GLAB_SEND_TELEMETRY=false", NULL};
    enum token_program lender = cli_token_lender(connection);
    struct buf *argv = arena_buf(arena);
    argv_add(argv, WORDS(program_names[lender]));
    argv_add(argv, arguments);
    /* It runs outside the checkout, where it would also read the repository's settings. */
    struct process_options options = {argv_of(argv), "/", quiet};
    if (lender == PROGRAM_GH)
        options.own_secrets = github_variables;
    else if (lender == PROGRAM_GLAB && environment_is_for(connection->base.authority))
        options.own_secrets = gitlab_variables;
    return options;
}

struct process_options cli_token_options(struct arena *arena, const struct connection *connection)
{
    const char *host = connection->base.authority;
    switch (cli_token_lender(connection)) {
    case PROGRAM_GH:
        return command(arena, connection, WORDS("auth", "token", "--hostname", host));
    case PROGRAM_GLAB:
        return command(arena, connection, WORDS("config", "get", "token", "--host", host));
    case PROGRAM_TEA: {
        struct process_options options =
            command(arena, connection, WORDS("login", "helper", "get", "--login", connection->login_name));
        options.input = str_of(arena_printf(arena, "host=%s\n\n", host));
        return options;
    }
    default:
        /* fj prints no token, but any request renews an expired one in its file. */
        return command(arena, connection, WORDS("--host", url_text(arena, &connection->base), "user", "view"));
    }
}

static bool is_glab_browser_login(const struct connection *connection)
{
    struct config scratch = {0};
    struct buf *text = arena_buf(&scratch.arena);
    const char *path = cli_token_file(&scratch, connection);
    const struct json *settings = path && buf_read_file(text, path, MAX_GLAB_BYTES) == 0
                                      ? yaml_tree_parse(&scratch.arena, buf_str(text), &(struct json_error){0})
                                      : NULL;
    bool found = yaml_is_true(json_get(json_get(json_get(settings, "hosts"), connection->base.authority), "is_oauth2"));
    arena_free(&scratch.arena);
    return found;
}

/* glab's browser login lasts two hours. `glab config get` prints it even when it has expired; a request renews it. */
struct process_options cli_token_renewal(struct arena *arena, const struct connection *connection)
{
    if (cli_token_lender(connection) != PROGRAM_GLAB || !is_glab_browser_login(connection))
        return (struct process_options){0};
    struct process_options options = command(arena, connection, WORDS("api", "user"));
    /* The host is given as a variable, because --hostname refuses one with a port. */
    struct buf *environment = arena_buf(arena);
    argv_add(environment, options.environment);
    argv_add(environment, WORDS(arena_printf(arena, "GITLAB_HOST=%s", connection->base.authority)));
    options.environment = argv_of(environment);
    return options;
}

/* tea answers in the form of git's credential helpers. It is asked by name, which may since have gone to another host.
 */
static struct str credential_password(struct str output, const char *host)
{
    struct str password = STR("");
    bool same_host = false;
    while (output.len > 0) {
        struct str line = str_trim(str_cut(&output, '\n'));
        if (str_take_prefix(&line, "password="))
            password = line;
        else if (str_take_prefix(&line, "host="))
            same_host =
                str_is_nocase(line, host) ||
                ((str_take_suffix(&line, ":443") || str_take_suffix(&line, ":80")) && str_is_nocase(line, host));
    }
    return same_host ? password : STR("");
}

static struct str token_in_file(struct arena *arena, const struct connection *connection)
{
    struct config scratch = {0};
    struct login_files files = login_files_find(&scratch);
    files.paths[LOGINS_OWN] = NULL;
    const struct saved_login *login = saved_logins_read(&scratch, &files);
    while (login && !(connection_same_server(login->connection, connection) &&
                      strcmp(login->connection->login_name, connection->login_name) == 0))
        login = login->next;
    struct str token = str_of(!login ? NULL : login->expiring_token ? login->expiring_token : login->connection->token);
    token = arena_str(arena, token);
    arena_free(&scratch.arena);
    return token;
}

struct str cli_token_result(struct arena *arena, const struct connection *connection, int status, struct str output)
{
    enum token_program lender = cli_token_lender(connection);
    struct str token = status != 0 || lender == PROGRAM_FJ ? STR("")
                       : lender == PROGRAM_TEA             ? credential_password(output, connection->base.authority)
                                                           : str_trim(output);
    /* The token in the file is also good, until it expires, when the program is not on this server's PATH. */
    if (token.len == 0 && connection->renewer)
        token = token_in_file(arena, connection);
    return str_is_word(token, "-._~+/=") ? token : STR("");
}

const char *cli_token_problem(struct arena *arena, const struct connection *connection, int status, struct str errors)
{
    const char *name = cli_token_program(connection), *host = connection->base.authority;
    struct str why = status == PROCESS_NOT_STARTED ? errors : str_of(arena_printf(arena, "%s is not logged in", name));
    const char *remedy = connection->renewer
                             ? arena_printf(arena, "forgejo-mcp login %s", url_text(arena, &connection->base))
                             : arena_printf(arena, "%s auth login --hostname %s", name, host);
    return arena_printf(arena, "there is no token for %s (%.*s); run `%s`, then %s", host, STR_ARG(why), remedy,
                        connection->renewer ? "restart this server" : "try again");
}

const char *cli_token_file(struct config *config, const struct connection *connection)
{
    bool github = connection->kind == FORGE_GITHUB;
    const char *folder = config_variable(config, github ? "GH_CONFIG_DIR" : "GLAB_CONFIG_DIR");
    if (folder)
        return arena_printf(&config->arena, "%s/%s", folder, github ? "hosts.yml" : "config.yml");
    const char *name = github ? "gh/hosts.yml" : "glab-cli/config.yml";
    /* The second is the program's own folder on macOS or Windows. */
    const char *places[] = {config_xdg_path(config, "XDG_CONFIG_HOME", ".config", name),
                            github ? config_user_path(config, FOLDER_CONFIG, "GitHub CLI/hosts.yml")
                                   : config_xdg_path(config, "LOCALAPPDATA", "Library/Application Support", name)};
    return config_first_file(places, COUNT_OF(places), places[0]);
}
