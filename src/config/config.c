#include "config/config.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/suggest.h"
#include "config/saved_logins.h"
#include "config/sources.h"

const char *const forge_kind_names[] = {"unknown", "forgejo", "gitea", "github", "gitlab", NULL};

const char *const config_setting_variables[] = {
    "FORGEJO_MCP_READ_ONLY",
    "FORGEJO_MCP_FORGE_READ_ONLY",
    "FORGEJO_MCP_REPOSITORIES",
    "FORGEJO_MCP_LOCKDOWN",
    "FORGEJO_MCP_PUSH",
    "FORGEJO_MCP_ELEVATED",
    "FORGEJO_MCP_ELEVATED_TOKEN_FILE",
    "FORGEJO_MCP_TOOLSETS",
    "FORGEJO_MCP_ALLOW_PRIVATE_TO_PUBLIC",
    "FORGEJO_MCP_ALLOW_SECRETS_IN",
    "MAX_FILE_BYTES",
    "MAX_DIFF_BYTES",
    NULL,
};

enum forge_kind forge_kind_named(struct str name)
{
    int kind = words_find_nocase(forge_kind_names, name);
    return kind < 0 ? FORGE_UNKNOWN : (enum forge_kind)kind;
}

struct connection *config_connection(const struct config *config, const char *name)
{
    struct connection *connection = config->connections;
    while (connection && strcmp(connection->name, name) != 0)
        connection = connection->next;
    return connection;
}

const char *config_unknown_connection(struct config *config, const char *name)
{
    struct suggestion suggestion = {.given = str_of(name)};
    for (const struct connection *connection = config->connections; connection; connection = connection->next)
        suggest_offer(&suggestion, str_of(connection->name));
    return arena_printf(&config->arena, "%s.%s", quoted(&config->arena, suggestion.given),
                        suggest_sentence(&config->arena, &suggestion));
}

static const char *find_file(struct config *config, const char *flag)
{
    const char *named[] = {flag, config_variable(config, "FORGEJO_MCP_CONFIG"),
                           config_variable(config, "GITEA_API_MCP_CONFIG")};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (named[i])
            return config_path(config, named[i], NULL);
    const char *usual[] = {config_user_path(config, FOLDER_CONFIG, "forgejo-mcp/config.json"),
                           config_xdg_path(config, "XDG_CONFIG_HOME", ".config", "forgejo-mcp/config.json"),
                           config_home_path(config, ".gitea-api-mcp.json")};
    return config_first_file(usual, COUNT_OF(usual), NULL);
}

static struct secret_source secret_variables(struct config *config, const char *name)
{
    const char *file = config_variable(config, arena_printf(&config->arena, "%s_FILE", name));
    struct secret_source source = {config_variable(config, name), config_path(config, file, NULL)};
    if (source.value && source.file)
        config_fail(config, "%s and %s_FILE are both set; keep one", name, name);
    return source;
}

static void read_connection_variables(struct config *config)
{
    struct secret_source token = secret_variables(config, "FORGEJO_TOKEN");
    struct secret_source elevated = secret_variables(config, "FORGEJO_MCP_ELEVATED_TOKEN");
    const char *base_url = config_variable(config, "FORGEJO_BASE_URL"), *problem = NULL;
    if (!base_url) {
        /* A token belongs to one origin, so these never attach to a connection from elsewhere. */
        if (elevated.value || elevated.file || ((token.value || token.file) && !config->connections))
            log_warn(
                "a token in the environment is ignored, since FORGEJO_BASE_URL does not say which forge it is for");
        return;
    }
    struct connection *connection = connection_new(&config->arena, "default", base_url, &problem);
    if (!connection) {
        config_fail(config, "FORGEJO_BASE_URL %s", problem);
        return;
    }
    connection->token = config_secret(config, &token, "token", &connection->problem);
    connection->elevated_token = config_secret(config, &elevated, "elevated token", &problem);
    if (problem && config->elevated)
        log_warn("connection \"default\": %s", problem);
    /* It takes the place of the file's connection of that name, whose restrictions no variable has lifted. */
    const struct connection *replaced = config_connection(config, connection->name);
    if (replaced && connection_same_server(replaced, connection)) {
        connection->read_only = replaced->read_only;
        connection->lockdown = replaced->lockdown;
        connection->repositories = replaced->repositories;
    }
    config_add_connection(config, connection);
    config->default_connection = connection->name;
}

static size_t read_size(struct config *config, const char *name, size_t fallback)
{
    int64_t size = (int64_t)fallback;
    config_variable_int(config, name, (int64_t)KIB, (int64_t)(8 * MIB), &size);
    return (size_t)size;
}

static void read_elevated_flag(struct config *config)
{
    const char *flag = config_variable(config, "FORGEJO_MCP_ELEVATED");
    config->elevated = str_is(str_of(flag), "1");
    if (flag && !config->elevated && strcmp(flag, "0") != 0)
        log_warn("the elevated tier is off: FORGEJO_MCP_ELEVATED must be exactly 1");
}

static const char *find_workspace(struct config *config, const char *flag)
{
    char path[PATH_MAX];
    if (realpath(arena_printf(&config->arena, "%s/.", config_path(config, *flag ? flag : ".", NULL)), path))
        return arena_cstr(&config->arena, str_of(path));
    /* A working directory that has been removed is simply no workspace. */
    if (strcmp(flag, ".") != 0)
        config_fail(config, "--workspace %s: %s", flag, strerror(errno));
    return NULL;
}

void config_allow_secrets_in(struct config *config, const char *const *globs)
{
    struct json *list = json_new(&config->arena, JSON_ARRAY);
    for (; globs && *globs; globs++) {
        json_append(list, json_new_str(&config->arena, str_of(*globs)));
        if (**globs != '!')
            config->secret_paths = list;
    }
}

static void read_guard_variables(struct config *config)
{
    config_variable_flag(config, "FORGEJO_MCP_FORGE_READ_ONLY", &config->forge_read_only);
    config_variable_flag(config, "FORGEJO_MCP_PUSH", &config->push);
    config_variable_flag(config, "FORGEJO_MCP_LOCKDOWN", &config->lockdown);
    config_variable_flag(config, "FORGEJO_MCP_ALLOW_PRIVATE_TO_PUBLIC", &config->allow_private_to_public);
    config_allow_secrets_in(
        config, arena_words(&config->arena, str_of(config_variable(config, "FORGEJO_MCP_ALLOW_SECRETS_IN"))));
    const char *repositories = config_variable(config, "FORGEJO_MCP_REPOSITORIES");
    if (repositories)
        config->repositories = arena_words(&config->arena, str_of(repositories));
}

struct config *config_load(const struct config_flags *flags)
{
    struct config *config = NEW(struct config);
    read_elevated_flag(config);
    config->path = find_file(config, flags->file);
    if (config->path && !config_read_file(config))
        return config;
    read_connection_variables(config);
    if (!config->error)
        saved_logins_apply(config);
    if (!config->default_connection && config->connections)
        config->default_connection = config->connections->name;

    config_variable_flag(config, "FORGEJO_MCP_READ_ONLY", &config->read_only);
    config->read_only |= flags->read_only;
    read_guard_variables(config);
    const char *toolsets = flags->toolsets ? flags->toolsets : config_variable(config, "FORGEJO_MCP_TOOLSETS");
    config->toolsets = toolsets ? arena_words(&config->arena, str_of(toolsets)) : NULL;
    config->excluded_tools = arena_words(&config->arena, str_of(flags->exclude_tools));
    config->workspace = flags->workspace ? find_workspace(config, flags->workspace) : NULL;
    config->max_file_bytes = read_size(config, "MAX_FILE_BYTES", 512 * KIB);
    config->max_diff_bytes = read_size(config, "MAX_DIFF_BYTES", MIB);
    return config;
}

void config_free(struct config *config)
{
    arena_free(&config->arena);
    free(config);
}
