/* The configuration file's top level. */
#include "base/suggest.h"
#include "base/utf8.h"
#include "config/daemon.h"
#include "config/file_connection.h"

#define MAX_CONFIG_BYTES MIB

static bool check_hosts(const struct settings_file *file, const struct json *hosts)
{
    json_each (host, hosts)
        if (host->type != JSON_STRING)
            return settings_fail(file, host, "the host %s must map to a connection's name or a kind of forge",
                                 quoted(&file->config->arena, host->key));
    return settings_check_unique(file, hosts);
}

static bool check_default(const struct settings_file *file, const struct json *root)
{
    struct config *config = file->config;
    const char *name = config->default_connection;
    /* The environment's connection is added later. */
    if (!name || config_connection(config, name) ||
        (strcmp(name, "default") == 0 && config_variable(config, "FORGEJO_BASE_URL")))
        return true;
    return settings_fail(file, json_get(root, "defaultConnection"), "there is no connection named %s",
                         config_unknown_connection(config, name));
}

static bool read_root(const struct settings_file *file, const struct json *root)
{
    struct config *config = file->config;
    /* The daemon's keys are only checked for their type here. */
    const struct json *connections = NULL, *daemon_object, *oauth_object;
    const char *public_url;
    const char *const *secret_paths = NULL;
    const struct setting table[] = {
        {"defaultConnection", SETTING_STRING, &config->default_connection},
        {"connections", SETTING_OBJECT, &connections},
        {"readOnly", SETTING_FLAG, &config->read_only, .restricts = true},
        {"forgeReadOnly", SETTING_FLAG, &config->forge_read_only, .restricts = true},
        {"repositories", SETTING_WORDS, &config->repositories, .restricts = true},
        {"lockdown", SETTING_FLAG, &config->lockdown, .restricts = true},
        {"allowPrivateToPublic", SETTING_FLAG, &config->allow_private_to_public},
        {"allowSecretsIn", SETTING_WORDS, &secret_paths},
        {"hosts", SETTING_OBJECT, &config->hosts},
        {"daemon", SETTING_OBJECT, &daemon_object},
        {"oauth", SETTING_OBJECT, &oauth_object},
        {"publicUrl", SETTING_STRING, &public_url},
        {0},
    };
    if (root->type != JSON_OBJECT)
        return settings_fail(file, root, "the file must hold a JSON object");
    if (!settings_read(file, root, table) || !settings_check_unique(file, connections) ||
        !file_check_repositories(file, root, config->repositories))
        return false;
    config_allow_secrets_in(config, secret_paths);
    json_each (entry, connections)
        if (!file_read_connection(file, entry))
            return false;
    return check_hosts(file, config->hosts) && check_default(file, root) && daemon_read_settings(file, root);
}

/* The parser has only a general complaint about the commonest slip of the hand. */
static bool has_trailing_comma(struct str text, size_t offset)
{
    struct str read = str_head(text, offset);
    return (str_take_suffix(&read, "}") || str_take_suffix(&read, "]")) && str_ends(str_trim(read), ",");
}

bool config_read_file(struct config *config)
{
    struct buf *content = arena_buf(&config->arena);
    int status = buf_read_file(content, config->path, MAX_CONFIG_BYTES);
    if (status)
        return config_fail(config, "%s: %s", config->path, strerror(status));
    struct settings_file file = {config, str_without_bom(buf_str(content))};
    if (!utf8_valid(file.text) || memchr(file.text.data, '\0', file.text.len))
        return config_fail(config, "%s: the file is not UTF-8 text; save it as UTF-8", config->path);
    struct json_error error;
    const struct json *root = json_parse_commented(&config->arena, file.text, &error);
    if (!root)
        return config_fail(config, "%s:%zu: not valid JSON: %s", config->path, settings_line(&file, error.offset),
                           has_trailing_comma(file.text, error.offset) ? "a comma follows the last item" : error.cause);
    return read_root(&file, root);
}
