#include "config/oauth.h"

#include "base/suggest.h"
#include "config/daemon.h"

enum { ACCESS_TOKEN_SECONDS = 60 * 60 };

static bool read_metadata_hosts(const struct settings_file *file, const struct json *value, struct oauth_config *oauth)
{
    struct arena *arena = &file->config->arena;
    const char **hosts = ARENA_ARRAY(arena, const char *, json_count(value) + 2), **next = hosts;
    for (const char *const *word = oauth->metadata_hosts; word && *word; word++) {
        struct url url;
        if (!url_parse_assuming(arena, "https", str_of(*word), &url) || !url.secure || url.userinfo ||
            strcmp(url.target, "/") != 0)
            return settings_fail(file, value, "\"metadataHosts\" takes host names such as claude.ai, not %s",
                                 quoted(arena, str_of(*word)));
        *next++ = url.authority;
    }
    oauth->metadata_hosts = hosts[0] ? hosts : NULL;
    return true;
}

bool oauth_read_settings(const struct settings_file *file, const struct json *object)
{
    if (!json_is(object, JSON_OBJECT))
        return true;
    struct oauth_config *oauth = file->config->daemon->oauth = ARENA_MAKE(
        &file->config->arena, struct oauth_config, .registration = true, .access_token_seconds = ACCESS_TOKEN_SECONDS);
    const struct setting table[] = {
        {"connection", SETTING_STRING, &oauth->connection},
        {"clientId", SETTING_STRING, &oauth->client_id},
        {"clientSecret", SETTING_STRING, &oauth->client_secret},
        {"clientSecretFile", SETTING_PATH, &oauth->client_secret_file},
        {"keyFile", SETTING_PATH, &oauth->key_file},
        {"allowUsers", SETTING_WORDS, &oauth->allow_users, .restricts = true},
        {"allowOrgs", SETTING_WORDS, &oauth->allow_orgs, .restricts = true},
        {"registration", SETTING_FLAG, &oauth->registration, .restricts = true},
        {"metadataHosts", SETTING_WORDS, &oauth->metadata_hosts},
        {"accessTokenSeconds", SETTING_COUNT, &oauth->access_token_seconds},
        {0},
    };
    if (!settings_read(file, object, table))
        return false;
    if (!file->config->daemon->public_url)
        return settings_fail(file, object,
                             "\"oauth\" needs \"publicUrl\", the address at which people reach this server");
    if (!oauth->client_id || !oauth->client_secret == !oauth->client_secret_file)
        return settings_fail(file, object,
                             "\"oauth\" needs \"clientId\", and one of \"clientSecret\" and \"clientSecretFile\"");
    return read_metadata_hosts(file, json_get(object, "metadataHosts"), oauth);
}

bool oauth_complete_settings(struct config *config)
{
    const struct daemon_config *daemon = config->daemon;
    struct oauth_config *oauth = daemon->oauth;
    if (!oauth)
        return true;
    if (daemon->auth != AUTH_TOKENS)
        return config_fail(config, "\"oauth\" and forge-token authentication contradict each other; keep one");
    if (!oauth->connection)
        oauth->connection = config->default_connection;
    const struct connection *connection = oauth->connection ? config_connection(config, oauth->connection) : NULL;
    if (!connection || connection->kind == FORGE_GITHUB || connection->kind == FORGE_GITLAB)
        return config_fail(config, "\"oauth\" needs a \"connection\" to Forgejo or Gitea, and there is none named %s",
                           quoted(&config->arena, str_of(oauth->connection)));
    if (!oauth->key_file && daemon->state_dir)
        oauth->key_file = arena_printf(&config->arena, "%s/oauth.key", daemon->state_dir);
    const char *problem = NULL;
    oauth->client_secret =
        config_secret(config, &(struct secret_source){oauth->client_secret, oauth->client_secret_file},
                      "OAuth client secret", &problem);
    return !problem || config_fail(config, "the daemon cannot run: %s", problem);
}
