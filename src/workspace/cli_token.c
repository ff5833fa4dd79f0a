#include "workspace/cli_token.h"

#include <stdlib.h>

#include "config/sources.h"

const char *cli_token_program(const struct connection *connection)
{
    return connection->kind == FORGE_GITHUB ? "gh" : "glab";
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

struct process_options cli_token_options(struct arena *arena, const struct connection *connection)
{
    static const char *const github_variables[] = {"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN",
                                                   "GITHUB_ENTERPRISE_TOKEN", NULL};
    static const char *const gitlab_variables[] = {"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", NULL};
    static const char *const quiet[] = {"GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "GLAB_CHECK_UPDATE=false",
                                        "GLAB_SEND_TELEMETRY=false", NULL};
    const char *host = connection->base.authority;
    bool github = connection->kind == FORGE_GITHUB;
    struct buf *argv = arena_buf(arena);
    argv_add(argv, github ? WORDS("gh", "auth", "token", "--hostname", host)
                          : WORDS("glab", "config", "get", "token", "--host", host));
    /* Outside the checkout, where glab would also read the repository's settings. */
    return (struct process_options){argv_of(argv), "/", quiet,
                                    github                     ? github_variables
                                    : environment_is_for(host) ? gitlab_variables
                                                               : NULL};
}

struct str cli_token_parse(int status, struct str output)
{
    struct str token = str_trim(output);
    return status == 0 && str_is_word(token, "-._~+/=") ? token : STR("");
}

const char *cli_token_problem(struct arena *arena, const struct connection *connection, int status, struct str errors)
{
    const char *name = cli_token_program(connection), *host = connection->base.authority;
    struct str why = status == PROCESS_NOT_STARTED ? errors : str_of(arena_printf(arena, "%s is not logged in", name));
    return arena_printf(arena, "there is no token for %s (%.*s); run `%s auth login --hostname %s`, then try again",
                        host, STR_ARG(why), name, host);
}

const char *cli_token_file(struct config *config, const struct connection *connection)
{
    bool github = connection->kind == FORGE_GITHUB;
    const char *folder = config_variable(config, github ? "GH_CONFIG_DIR" : "GLAB_CONFIG_DIR");
    if (folder)
        return arena_printf(&config->arena, "%s/%s", folder, github ? "hosts.yml" : "config.yml");
    return config_xdg_path(config, "XDG_CONFIG_HOME", ".config", github ? "gh/hosts.yml" : "glab-cli/config.yml");
}
