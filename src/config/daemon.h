/* The daemon's part of the configuration. */
#pragma once

#include "config/settings.h"
#include "net/http_server.h"
#include "net/ip.h"

enum auth_mode { AUTH_TOKENS, AUTH_FORGE_TOKEN, AUTH_NONE };

struct daemon_limits {
    int64_t requests_per_minute, rejected_per_minute, create_repo_per_hour;
    int64_t message_bytes, calls_in_flight;
    int64_t keep_alive_seconds, drain_seconds;
    struct http_limits http;
};

struct daemon_config {
    const char *host; /* an IP address */
    uint16_t port;
    enum auth_mode auth;
    const char *bearer_token; /* NULL when there is none */
    const char *bearer_token_file;
    const char *state_dir;        /* NULL without a home */
    const struct url *public_url; /* NULL when not set; its target has no trailing slash */
    const char *const *public_names, *const *allowed_origins;
    struct ip_range *proxies;
    size_t proxy_count;
    struct tls_options tls; /* off without cert_file */
    struct daemon_limits limits;
    struct oauth_config *oauth; /* NULL when it is off */
};

/* From the command line. NULL and false mean "not given". */
struct daemon_flags {
    const char *listen, *auth, *workspace;
    bool no_auth;
};

/* Reads "daemon", "publicUrl" and "oauth" from the file's top level. */
bool daemon_read_settings(const struct settings_file *file, const struct json *root);
/* The folder of the token store, or NULL without a home. */
const char *daemon_state_dir(struct config *config);
/* Completes config->daemon from the environment and the flags. Only `serve` does, so PORT cannot upset the others. */
bool daemon_configure(struct config *config, const struct daemon_flags *flags);
