/* Keeps out web pages that were not meant to reach the daemon, and requests that two readers could take differently. */
#include "base/suggest.h"
#include "transport/http_endpoints.h"

static const char *repeated_header(const struct http_headers *headers)
{
    static const char *const single[] = {"Host",       "Origin",   "Authorization",        "Content-Type",
                                         "Mcp-Method", "Mcp-Name", "MCP-Protocol-Version", "Mcp-Session-Id"};
    unsigned seen = 0;
    for (struct str lines = buf_str(&headers->lines); lines.len > 0;) {
        struct str line = str_cut(&lines, '\n'), name = str_cut(&line, ':');
        for (unsigned i = 0; i < COUNT_OF(single); i++) {
            if (!str_is_nocase(name, single[i]))
                continue;
            if (seen & 1U << i)
                return single[i];
            seen |= 1U << i;
        }
    }
    return NULL;
}

static bool parse_site(struct arena *arena, struct str text, struct url *url)
{
    return url_parse(arena, text, url) && !url->userinfo && strcmp(url->target, "/") == 0;
}

static bool host_is_allowed(const struct daemon_config *config, struct arena *arena, struct str header)
{
    /* With no names to compare, a daemon that faces the network relies on authentication. */
    if (!config->public_names && !host_is_loopback(config->host))
        return true;
    struct url url;
    struct in6_addr address;
    /* DNS rebinding needs a name, so an address is harmless. */
    return parse_site(arena, str_of(arena_printf(arena, "http://%.*s", STR_ARG(header))), &url) &&
           (host_is_loopback(url.host) || words_contain(config->public_names, url.host) ||
            (config->auth != AUTH_NONE && ip_parse(str_of(url.host), &address)));
}

static bool is_own_origin(const struct daemon_config *config, struct arena *arena, struct str origin, struct str host)
{
    struct url url;
    if (!parse_site(arena, origin, &url))
        return false;
    if (config->public_url && strcmp(url.host, config->public_url->host) == 0)
        return url_same_origin(&url, config->public_url);
    return host_is_loopback(url.host) ? str_is_nocase(host, url.authority)
                                      : words_contain(config->public_names, url.host);
}

/* False after answering a preflight. */
static bool allow_cross_origin(struct server_exchange *exchange, const char *origin)
{
    http_add_header(exchange, "Access-Control-Allow-Origin", origin);
    http_add_header(exchange, "Access-Control-Expose-Headers", "Mcp-Session-Id, Retry-After, WWW-Authenticate");
    if (exchange->request->method != HTTP_OPTIONS)
        return true;
    http_add_header(exchange, "Access-Control-Allow-Headers", "Authorization, *");
    http_respond(exchange, HTTP_STATUS_NO_CONTENT, NULL, STR(""));
    return false;
}

bool guard_admits(struct auth *auth, struct server_exchange *exchange)
{
    const struct daemon_config *config = auth_config(auth);
    const struct http_headers *headers = &exchange->request->headers;
    struct arena *arena = &exchange->arena;
    struct str host = http_header(headers, "host"), origin = http_header(headers, "origin");
    const char *repeated = repeated_header(headers);
    if (repeated || host.len == 0)
        auth_refuse(auth, exchange, HTTP_STATUS_BAD_REQUEST,
                    arena_printf(arena, "The %s header must appear once", repeated ? repeated : "Host"));
    else if (!host_is_allowed(config, arena, host))
        auth_refuse(auth, exchange, HTTP_STATUS_FORBIDDEN,
                    arena_printf(arena, "The host %s is not among this server's publicNames", quoted(arena, host)));
    else if (!origin.data || is_own_origin(config, arena, origin, host))
        return true;
    else if (words_contain(config->allowed_origins, arena_cstr(arena, origin)))
        return allow_cross_origin(exchange, arena_cstr(arena, origin));
    else
        auth_refuse(
            auth, exchange, HTTP_STATUS_FORBIDDEN,
            arena_printf(arena, "The origin %s is not among this server's allowedOrigins", quoted(arena, origin)));
    return false;
}
