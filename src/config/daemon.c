#include "config/daemon.h"

#include "base/log.h"
#include "base/suggest.h"
#include "config/oauth.h"

#define LOOPBACK "127.0.0.1"
#define MAX_MESSAGE_BYTES ((int64_t)(16 * MIB))

enum { DEFAULT_PORT = 9473, SHORTEST_SAFE_TOKEN = 16 };

static struct daemon_config *daemon_of(struct config *config)
{
    static const struct daemon_config defaults = {
        .host = LOOPBACK,
        .port = DEFAULT_PORT,
        .tls.server = true,
        .limits = {.requests_per_minute = 120,
                   .rejected_per_minute = 60,
                   .create_repo_per_hour = 5,
                   .message_bytes = MAX_MESSAGE_BYTES,
                   .calls_in_flight = 128,
                   .keep_alive_seconds = 15,
                   .drain_seconds = 60,
                   .http = {.connections = 16384,
                            .header_bytes = 16 * KIB,
                            .buffered_bytes = 256 * MIB,
                            .idle_seconds = 120,
                            .stall_seconds = 30}},
    };
    if (!config->daemon) {
        config->daemon = ARENA_NEW(&config->arena, struct daemon_config);
        *config->daemon = defaults;
    }
    return config->daemon;
}

static bool set_host(struct config *config, struct str host, const char *source)
{
    struct in6_addr address;
    if (str_take_prefix(&host, "["))
        str_take_suffix(&host, "]");
    config->daemon->host = str_is_nocase(host, "localhost") ? LOOPBACK : arena_cstr(&config->arena, host);
    return ip_parse(str_of(config->daemon->host), &address) ||
           config_fail(config, "%s needs an IP address of this machine, such as 127.0.0.1, 0.0.0.0 or [::1], not %s",
                       source, quoted(&config->arena, host));
}

/* HOST:PORT, or the port alone, which leaves the host as it was. */
static bool set_listen(struct config *config, const char *text, const char *source)
{
    if (!text)
        return true;
    const char *colon = strrchr(text, ':');
    struct str host = {text, colon ? (size_t)(colon - text) : 0};
    int64_t port;
    if (!str_to_int(str_of(colon ? colon + 1 : text), &port) || port < 0 || port > UINT16_MAX ||
        (str_contains(host, ":") && !str_ends(host, "]")))
        return config_fail(config, "%s must be HOST:PORT, such as 127.0.0.1:9473 or [::1]:9473, not %s", source,
                           quoted(&config->arena, str_of(text)));
    config->daemon->port = (uint16_t)port;
    return host.len == 0 || set_host(config, host, source);
}

static bool set_auth(struct config *config, const char *mode, const char *source)
{
    if (!mode)
        return true;
    config->daemon->auth = strcmp(mode, "forge-token") == 0 ? AUTH_FORGE_TOKEN : AUTH_TOKENS;
    return config->daemon->auth == AUTH_FORGE_TOKEN || strcmp(mode, "tokens") == 0 ||
           config_fail(config, "%s must be tokens or forge-token, not %s", source,
                       quoted(&config->arena, str_of(mode)));
}

static bool read_limits(const struct settings_file *file, const struct json *object, struct daemon_limits *limits)
{
    const struct setting table[] = {
        {"requestsPerMinute", SETTING_COUNT, &limits->requests_per_minute},
        {"rejectedPerMinute", SETTING_COUNT, &limits->rejected_per_minute},
        {"createRepoPerHour", SETTING_COUNT, &limits->create_repo_per_hour},
        {"messageBytes", SETTING_COUNT, &limits->message_bytes},
        {"callsInFlight", SETTING_COUNT, &limits->calls_in_flight},
        {"keepAliveSeconds", SETTING_COUNT, &limits->keep_alive_seconds},
        {"drainSeconds", SETTING_COUNT, &limits->drain_seconds},
        {"connections", SETTING_COUNT, &limits->http.connections},
        {"headerBytes", SETTING_COUNT, &limits->http.header_bytes},
        {"bufferedBytes", SETTING_COUNT, &limits->http.buffered_bytes},
        {"idleSeconds", SETTING_COUNT, &limits->http.idle_seconds},
        {"stallSeconds", SETTING_COUNT, &limits->http.stall_seconds},
        {0},
    };
    return settings_read(file, object, table) &&
           (limits->message_bytes <= MAX_MESSAGE_BYTES ||
            settings_fail(file, json_get(object, "messageBytes"), "\"messageBytes\" cannot be above 16 MiB"));
}

static bool read_proxies(const struct settings_file *file, const struct json *object, const char *const *words)
{
    struct config *config = file->config;
    struct daemon_config *daemon = config->daemon;
    daemon->proxy_count = words_count(words);
    daemon->proxies = ARENA_ARRAY(&config->arena, struct ip_range, daemon->proxy_count);
    for (size_t i = 0; i < daemon->proxy_count; i++)
        if (!ip_range_parse(str_of(words[i]), &daemon->proxies[i]))
            return settings_fail(file, json_get(object, "trustedProxies"),
                                 "\"trustedProxies\" takes IP addresses and ranges such as 10.0.0.0/8, not %s",
                                 quoted(&config->arena, str_of(words[i])));
    return true;
}

/* Leaves the hosts alone, in struct url's spelling, with that of the public URL among them. */
static bool read_public_names(const struct settings_file *file, const struct json *object, const char *const *words)
{
    struct arena *arena = &file->config->arena;
    struct daemon_config *daemon = file->config->daemon;
    size_t count = words_count(words);
    const char **names = ARENA_ARRAY(arena, const char *, count + 2);
    for (size_t i = 0; i < count; i++) {
        struct url url;
        if (!url_parse_assuming(arena, "https", str_of(words[i]), &url))
            return settings_fail(file, json_get(object, "publicNames"), "\"publicNames\" takes host names, not %s",
                                 quoted(arena, str_of(words[i])));
        names[i] = url.host;
    }
    names[count] = daemon->public_url ? daemon->public_url->host : NULL;
    daemon->public_names = names[0] ? names : NULL;
    return true;
}

static bool read_public_url(const struct settings_file *file, const struct json *value)
{
    struct arena *arena = &file->config->arena;
    if (json_text(value).len == 0)
        return true;
    struct url *url = ARENA_NEW(arena, struct url);
    if (!url_parse(arena, str_trim(value->text), url) || url->userinfo || strchr(url->target, '?') ||
        !(url->secure || host_is_loopback(url->host)))
        return settings_fail(file, value, "\"publicUrl\" must be an https URL such as https://mcp.example.com");
    struct str path = str_of(url->target);
    str_take_suffix(&path, "/");
    str_take_suffix(&path, "/mcp");
    url->target = arena_cstr(arena, path);
    file->config->daemon->public_url = url;
    return true;
}

bool daemon_read_settings(const struct settings_file *file, const struct json *root)
{
    struct config *config = file->config;
    struct daemon_config *daemon = daemon_of(config);
    const struct json *object = json_get(root, "daemon"), *limits = NULL;
    const char *listen = NULL, *auth = NULL, *const *names = NULL, *const *proxies = NULL;
    const struct setting table[] = {
        {"listen", SETTING_STRING, &listen},
        {"auth", SETTING_STRING, &auth},
        {"bearerTokenFile", SETTING_PATH, &daemon->bearer_token_file},
        {"stateDir", SETTING_PATH, &daemon->state_dir},
        {"publicNames", SETTING_WORDS, &names},
        {"allowedOrigins", SETTING_WORDS, &daemon->allowed_origins},
        {"trustedProxies", SETTING_WORDS, &proxies},
        {"tlsCertFile", SETTING_PATH, &daemon->tls.cert_file},
        {"tlsKeyFile", SETTING_PATH, &daemon->tls.key_file},
        {"limits", SETTING_OBJECT, &limits},
        {0},
    };
    if (!settings_read(file, object, table))
        return false;
    if (daemon->tls.key_file && !daemon->tls.cert_file)
        return settings_fail(file, json_get(object, "tlsKeyFile"), "\"tlsKeyFile\" needs \"tlsCertFile\"");
    return read_limits(file, limits, &daemon->limits) && read_proxies(file, object, proxies) &&
           read_public_url(file, json_get(root, "publicUrl")) && read_public_names(file, object, names) &&
           oauth_read_settings(file, json_get(root, "oauth")) &&
           set_listen(config, listen, arena_printf(&config->arena, "%s: \"listen\"", config->path)) &&
           set_auth(config, auth, arena_printf(&config->arena, "%s: \"auth\"", config->path));
}

const char *daemon_state_dir(struct config *config)
{
    struct daemon_config *daemon = daemon_of(config);
    const char *named = config_variable(config, "FORGEJO_MCP_STATE_DIR");
    if (named)
        daemon->state_dir = config_path(config, named, NULL);
    else if (!daemon->state_dir)
        daemon->state_dir = config_user_path(config, FOLDER_STATE, "forgejo-mcp");
    return daemon->state_dir;
}

static bool read_bearer_token(struct config *config)
{
    struct daemon_config *daemon = config->daemon;
    const char *file = config_variable(config, "MCP_BEARER_TOKEN_FILE"), *problem = NULL;
    struct secret_source source = {config_variable(config, "MCP_BEARER_TOKEN"),
                                   file ? config_path(config, file, NULL) : daemon->bearer_token_file};
    if (source.value && file)
        return config_fail(config, "MCP_BEARER_TOKEN and MCP_BEARER_TOKEN_FILE are both set; keep one");
    daemon->bearer_token = config_secret(config, &source, "bearer token", &problem);
    if (daemon->bearer_token && strlen(daemon->bearer_token) < SHORTEST_SAFE_TOKEN)
        log_warn("the bearer token is short enough to be guessed; `openssl rand -hex 32` makes a good one");
    return !problem || config_fail(config, "the daemon cannot run: %s", problem);
}

static bool check_access(struct config *config, const struct daemon_flags *flags)
{
    const struct daemon_config *daemon = config->daemon;
    if (flags->no_auth && flags->auth)
        return config_fail(config, "--no-auth and --auth contradict each other; keep one");
    if (flags->no_auth && (!host_is_loopback(daemon->host) || daemon->public_names))
        return config_fail(config, "--no-auth is accepted only on a loopback address, and with no public name");
    if (daemon->auth == AUTH_FORGE_TOKEN && !config->default_connection)
        return config_fail(config, "forge-token authentication needs a connection, such as FORGEJO_BASE_URL");
    if (daemon->auth == AUTH_FORGE_TOKEN && flags->workspace)
        return config_fail(config, "with forge-token authentication, --workspace would open the checkout to everyone "
                                   "who has an account at the forge");
    return true;
}

bool daemon_configure(struct config *config, const struct daemon_flags *flags)
{
    struct daemon_config *daemon = daemon_of(config);
    const char *host = config_variable(config, "LISTEN_ADDRESS");
    int64_t port = daemon->port;
    if ((host && !set_host(config, str_of(host), "LISTEN_ADDRESS")) ||
        !config_variable_int(config, "PORT", 0, UINT16_MAX, &port))
        return false;
    daemon->port = (uint16_t)port;
    daemon_state_dir(config);
    if (flags->no_auth)
        daemon->auth = AUTH_NONE;
    return set_listen(config, flags->listen, "--listen") && set_auth(config, flags->auth, "--auth") &&
           read_bearer_token(config) && check_access(config, flags) && oauth_complete_settings(config);
}
