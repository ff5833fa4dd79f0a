#include "config/file_connection.h"

#include "base/log.h"
#include "base/secrets.h"
#include "base/suggest.h"

static bool read_kind(const struct settings_file *file, const struct json *entry, const char *kind,
                      struct connection *connection)
{
    connection->kind = forge_kind_named(str_of(kind));
    return !kind || connection->kind != FORGE_UNKNOWN ||
           settings_fail(file, json_get(entry, "kind"), "\"kind\" must be one of %s",
                         words_joined(&file->config->arena, forge_kind_names + 1));
}

static bool read_headers(const struct settings_file *file, const struct json *headers, struct connection *connection)
{
    const char *const *reserved = WORDS("authorization", "host", "content-length", "content-type", "transfer-encoding",
                                        "connection", "accept-encoding");
    struct arena *arena = &file->config->arena;
    struct buf *lines = arena_buf(arena);
    json_each (header, headers) {
        const char *name = quoted(arena, header->key);
        if (header->key.len == 0 || !str_is_word(header->key, "-_.") || header->type != JSON_STRING ||
            str_has_control(header->text))
            return settings_fail(file, header, "the header %s needs a plain name and a string on one line", name);
        if (words_find_nocase(reserved, header->key) >= 0)
            return settings_fail(file, header, "the header %s is set by the program", name);
        buf_printf(lines, "%s: %s\r\n", header->key.data, secrets_keep_possible(arena, header->text));
    }
    connection->headers = buf_cstr(lines);
    return true;
}

bool file_check_repositories(const struct settings_file *file, const struct json *entry, const char *const *patterns)
{
    /* The key may be misspelt. */
    const struct json *list = json_get(entry, "repositories");
    for (; patterns && *patterns; patterns++)
        if (!strchr(*patterns, '/') && !words_contain(WORDS("*", REPOSITORIES_WORKSPACE), *patterns))
            return settings_fail(file, list ? list : entry,
                                 "%s must have the form owner/repo or owner/*, or be \"workspace\"",
                                 quoted(&file->config->arena, str_of(*patterns)));
    return true;
}

static bool is_ambiguous(const struct secret_source *source)
{
    return (source->value != NULL) + (source->file != NULL) + (source->variable != NULL) > 1;
}

/* A token that cannot be had leaves the CI server readable for public repositories, and the forge usable. */
static bool read_ci(const struct settings_file *file, const struct json *entry, struct connection *connection)
{
    struct arena *arena = &file->config->arena;
    struct secret_source token = {0};
    const char *url = NULL, *ca_file = NULL, *problem = NULL;
    const struct setting table[] = {
        {"url", SETTING_STRING, &url},
        {"tokenFile", SETTING_PATH, &token.file},
        {"tokenEnv", SETTING_STRING, &token.variable},
        {"caFile", SETTING_PATH, &ca_file},
        {0},
    };
    if (!settings_read(file, entry, table))
        return false;
    struct connection *ci = connection_new(arena, arena_printf(arena, "%s.ci", connection->name), url, &problem);
    if (!ci)
        return settings_fail(file, entry, "\"url\" in \"ci\" %s", problem);
    if (is_ambiguous(&token))
        return settings_fail(file, entry, "\"ci\" gives a token in more than one way; keep one");
    ci->tls.ca_file = ca_file;
    ci->timeout_seconds = connection->timeout_seconds;
    ci->token = config_secret(file->config, &token, "CI token", &problem);
    if (problem)
        log_warn("connection \"%s\": %s", connection->name, problem);
    connection->ci = ci;
    return true;
}

bool file_read_connection(const struct settings_file *file, const struct json *entry)
{
    struct config *config = file->config;
    const char *name = quoted(&config->arena, entry->key), *problem = NULL;
    if (entry->type != JSON_OBJECT || entry->key.len == 0 || str_has_control(entry->key))
        return settings_fail(file, entry, "the connection %s must be a named object", name);
    const struct json *url = json_get(entry, "baseUrl");
    struct connection *connection = connection_new(&config->arena, entry->key.data, json_text(url).data, &problem);
    if (!connection)
        return settings_fail(file, url ? url : entry, "\"baseUrl\" of the connection %s %s", name, problem);

    struct secret_source token = {0}, elevated = {0};
    const struct json *headers = NULL, *ci = NULL;
    const char *base_url, *kind = NULL;
    const struct setting table[] = {
        {"baseUrl", SETTING_STRING, &base_url},
        {"kind", SETTING_STRING, &kind},
        {"token", SETTING_STRING, &token.value},
        {"tokenFile", SETTING_PATH, &token.file},
        {"tokenEnv", SETTING_STRING, &token.variable},
        {"elevatedToken", SETTING_STRING, &elevated.value},
        {"elevatedTokenFile", SETTING_PATH, &elevated.file},
        {"elevatedTokenEnv", SETTING_STRING, &elevated.variable},
        {"caFile", SETTING_PATH, &connection->tls.ca_file},
        {"insecure", SETTING_FLAG, &connection->tls.insecure},
        {"clientCertFile", SETTING_PATH, &connection->tls.cert_file},
        {"clientKeyFile", SETTING_PATH, &connection->tls.key_file},
        {"headers", SETTING_OBJECT, &headers},
        {"ci", SETTING_OBJECT, &ci},
        {"timeoutSeconds", SETTING_COUNT, &connection->timeout_seconds},
        {"readOnly", SETTING_FLAG, &connection->read_only, .restricts = true},
        {"lockdown", SETTING_FLAG, &connection->lockdown, .restricts = true},
        {"repositories", SETTING_WORDS, &connection->repositories, .restricts = true},
        {0},
    };
    if (!settings_read(file, entry, table) || !read_kind(file, entry, kind, connection) ||
        !read_headers(file, headers, connection) || !file_check_repositories(file, entry, connection->repositories) ||
        (ci && !read_ci(file, ci, connection)))
        return false;
    if (is_ambiguous(&token) || is_ambiguous(&elevated))
        return settings_fail(file, entry, "the connection %s gives a token in more than one way; keep one", name);
    if (connection->tls.key_file && !connection->tls.cert_file)
        return settings_fail(file, entry, "the connection %s has \"clientKeyFile\" without \"clientCertFile\"", name);
    connection->token = config_secret(config, &token, "token", &connection->problem);
    connection->elevated_token = config_secret(config, &elevated, "elevated token", &problem);
    if (problem && config->elevated)
        log_warn("connection %s: %s", name, problem);
    config_add_connection(config, connection);
    return true;
}
