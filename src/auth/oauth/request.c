#include "auth/oauth/request.h"

#include <inttypes.h>

#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/pages.h"
#include "base/json_write.h"
#include "crypto/crypto.h"

void exchange_reply_json(struct server_exchange *exchange, int status, const struct buf *json)
{
    http_respond(exchange, status, "application/json", buf_str(json));
}

void exchange_reply_error(struct server_exchange *exchange, const struct oauth_error *refusal)
{
    struct buf *out = arena_buf(&exchange->arena);
    json_open(out, '{');
    json_put_cstr(out, "error", refusal->code);
    json_put_cstr(out, "error_description", refusal->message);
    json_close(out, '}');
    exchange_reply_json(exchange, refusal->status, out);
}

void oauth_fail(struct oauth_request *request, int status, const char *code, const char *message)
{
    const struct oauth_error refusal = {status, code, message};
    if (request->is_page)
        page_refusal(request, &refusal);
    else
        exchange_reply_error(request->exchange, &refusal);
}

void oauth_refuse(struct oauth_request *request, enum account_status status)
{
    const struct oauth_error *refusal = account_refusal(status);
    if (status == ACCOUNT_SIGNED_OUT)
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_grant", refusal->message);
    else
        oauth_fail(request, refusal->status, refusal->code, refusal->message);
}

void oauth_redirect(struct oauth_request *request, const char *url)
{
    http_add_header(request->exchange, "Location", url);
    http_respond(request->exchange, HTTP_STATUS_SEE_OTHER, NULL, STR(""));
}

void oauth_redirect_to_path(struct oauth_request *request, const char *path)
{
    oauth_redirect(request, oauth_url(request->arena, request->engine, path));
}

static bool available(struct oauth_request *request, bool condition, const char *message)
{
    if (!condition)
        oauth_fail(request, HTTP_STATUS_SERVICE_UNAVAILABLE, "temporarily_unavailable", message);
    return condition;
}

bool oauth_check_config(struct oauth_request *request)
{
    return available(request, request->engine == request->auth->engine, "The server was reloading; try again");
}

bool oauth_check_store(struct oauth_request *request, const struct json *rows)
{
    return available(request, rows != NULL, "The token store cannot be used; try again");
}

bool oauth_check_written(struct oauth_request *request, int64_t result)
{
    return available(request, result != STORE_FAILED,
                     "The token store cannot be written, so nothing was changed; try again");
}

bool oauth_check_rate(struct oauth_request *request, struct ttl_map *map, const char *key, struct rate rate)
{
    int64_t wait = rate_limit_spend(map, str_of(key), 1, rate);
    if (wait == 0)
        return true;
    http_add_header(request->exchange, "Retry-After", arena_printf(request->arena, "%" PRId64, wait));
    oauth_fail(request, HTTP_STATUS_TOO_MANY_REQUESTS, "too_many_requests",
               arena_printf(request->arena, "There were too many requests; try again in %" PRId64 " s", wait));
    return false;
}

bool oauth_check_key_rate(struct oauth_request *request, const char *key)
{
    return oauth_check_rate(request, &request->auth->oauth_requests, key,
                            (struct rate){auth_config(request->auth)->limits.requests_per_minute, MINUTE});
}

bool oauth_check_request_rate(struct oauth_request *request)
{
    struct auth *auth = request->auth;
    /* Sessions count apart from apps and MCP requests, so that no client can keep its owner from revoking it. */
    const char *key = request->grant
                          ? arena_printf(request->arena, "%s %s", grant_account_name(request->arena, request->grant),
                                         json_get_cstr(request->grant, "kind"))
                          : auth_client_address(auth, request->exchange);
    return oauth_check_key_rate(request, key);
}

static bool is_secure(const struct oauth_request *request)
{
    return request->engine->config->daemon->public_url->secure;
}

/* With the prefix, browsers let no other host of the domain set it. */
static const char *cookie_name(const struct oauth_request *request, const char *name)
{
    return arena_printf(request->arena, "%s%s", is_secure(request) ? "__Host-" : "", name);
}

struct str oauth_cookie(const struct oauth_request *request, const char *name)
{
    struct str found = STR("");
    for (struct str lines = buf_str(&request->exchange->request->headers.lines), header;
         found.len == 0 && http_header_next(&lines, "cookie", &header);)
        found = cookie_find(header, cookie_name(request, name));
    return found;
}

void oauth_set_cookie(struct oauth_request *request, const char *name, const char *value)
{
    http_add_header(request->exchange, "Set-Cookie",
                    arena_printf(request->arena, "%s=%s; Path=/; HttpOnly; SameSite=Lax%s%s",
                                 cookie_name(request, name), value, is_secure(request) ? "; Secure" : "",
                                 *value ? "" : "; Max-Age=0"));
}

struct str oauth_browser_id(struct oauth_request *request)
{
    struct str name = oauth_cookie(request, BROWSER_COOKIE);
    if (name.len == 0) {
        name = str_of(token_generate(request->arena, ""));
        oauth_set_cookie(request, BROWSER_COOKIE, name.data);
    }
    return name;
}

const char *csrf_token(struct arena *arena, struct str cookie)
{
    return arena_cstr(arena, token_hash(arena, str_of(arena_printf(arena, "csrf %.*s", STR_ARG(cookie)))));
}

bool oauth_check_csrf(struct oauth_request *request, const char *cookie)
{
    struct str value = oauth_cookie(request, cookie);
    bool genuine =
        value.len > 0 && crypto_secrets_equal(oauth_field(request, "csrf"), str_of(csrf_token(request->arena, value)));
    if (!genuine)
        oauth_fail(request, HTTP_STATUS_FORBIDDEN, "invalid_csrf_token",
                   "Nothing was changed: the page was out of date or not this server's, or cookies are blocked. Open "
                   "it again");
    return genuine;
}
