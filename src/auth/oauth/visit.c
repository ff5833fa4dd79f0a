#include "auth/oauth/visit.h"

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

void exchange_reply_error(struct server_exchange *exchange, const struct refusal *refusal)
{
    struct buf *out = arena_buf(&exchange->arena);
    json_open(out, '{');
    json_put_cstr(out, "error", refusal->code);
    json_put_cstr(out, "error_description", refusal->message);
    json_close(out, '}');
    exchange_reply_json(exchange, refusal->status, out);
}

void visit_fail(struct visit *visit, int status, const char *code, const char *message)
{
    const struct refusal refusal = {status, code, message};
    if (visit->is_page)
        page_refusal(visit, &refusal);
    else
        exchange_reply_error(visit->exchange, &refusal);
}

void visit_refuse(struct visit *visit, enum standing standing)
{
    const struct refusal *refusal = standing_refusal(standing);
    if (standing == STANDING_SIGNED_OUT)
        visit_fail(visit, HTTP_STATUS_BAD_REQUEST, "invalid_grant", refusal->message);
    else
        visit_fail(visit, refusal->status, refusal->code, refusal->message);
}

void visit_redirect(struct visit *visit, const char *url)
{
    http_add_header(visit->exchange, "Location", url);
    http_respond(visit->exchange, HTTP_STATUS_SEE_OTHER, NULL, STR(""));
}

static bool available(struct visit *visit, bool condition, const char *message)
{
    if (!condition)
        visit_fail(visit, HTTP_STATUS_SERVICE_UNAVAILABLE, "temporarily_unavailable", message);
    return condition;
}

bool visit_resumes(struct visit *visit)
{
    return available(visit, visit->engine == visit->auth->engine, "The server was reloading; try again");
}

bool visit_stored(struct visit *visit, const struct json *rows)
{
    return available(visit, rows != NULL, "The token store cannot be used; try again");
}

bool visit_spend(struct visit *visit, struct tallies *tallies, const char *key, struct rate rate)
{
    int64_t wait = tally_spend(tallies, str_of(key), 1, rate);
    if (wait == 0)
        return true;
    http_add_header(visit->exchange, "Retry-After", arena_printf(visit->arena, "%" PRId64, wait));
    visit_fail(visit, HTTP_STATUS_TOO_MANY_REQUESTS, "too_many_requests",
               arena_printf(visit->arena, "There were too many requests; try again in %" PRId64 " s", wait));
    return false;
}

bool visit_meter(struct visit *visit)
{
    struct auth *auth = visit->auth;
    /* Sessions count apart from apps and MCP requests, so that no client can keep its owner from revoking it. */
    const char *key = visit->grant ? arena_printf(visit->arena, "%s %s", grant_account_name(visit->arena, visit->grant),
                                                  json_get_cstr(visit->grant, "kind"))
                                   : auth_client_address(auth, visit->exchange);
    return visit_spend(visit, &auth->visits, key, (struct rate){auth_config(auth)->limits.requests_per_minute, MINUTE});
}

static bool is_secure(const struct visit *visit)
{
    return visit->engine->config->daemon->public_url->secure;
}

/* With the prefix, browsers let no other host of the domain set it. */
static const char *cookie_name(const struct visit *visit, const char *name)
{
    return arena_printf(visit->arena, "%s%s", is_secure(visit) ? "__Host-" : "", name);
}

struct str visit_cookie(const struct visit *visit, const char *name)
{
    struct str found = STR("");
    for (struct str lines = buf_str(&visit->exchange->request->headers.lines), header;
         found.len == 0 && http_header_next(&lines, "cookie", &header);)
        found = cookie_find(header, cookie_name(visit, name));
    return found;
}

void visit_set_cookie(struct visit *visit, const char *name, const char *value)
{
    http_add_header(visit->exchange, "Set-Cookie",
                    arena_printf(visit->arena, "%s=%s; Path=/; HttpOnly; SameSite=Lax%s%s", cookie_name(visit, name),
                                 value, is_secure(visit) ? "; Secure" : "", *value ? "" : "; Max-Age=0"));
}

struct str visit_browser(struct visit *visit)
{
    struct str name = visit_cookie(visit, BROWSER_COOKIE);
    if (name.len == 0) {
        name = str_of(token_generate(visit->arena, ""));
        visit_set_cookie(visit, BROWSER_COOKIE, name.data);
    }
    return name;
}

const char *csrf_token(struct arena *arena, struct str cookie)
{
    return arena_cstr(arena, token_hash(arena, str_of(arena_printf(arena, "csrf %.*s", STR_ARG(cookie)))));
}

bool visit_checks_csrf(struct visit *visit, const char *cookie)
{
    struct str value = visit_cookie(visit, cookie);
    bool genuine = value.len > 0 &&
                   crypto_secrets_equal(json_get_str(visit->form, "csrf"), str_of(csrf_token(visit->arena, value)));
    if (!genuine)
        visit_fail(visit, HTTP_STATUS_FORBIDDEN, "invalid_csrf_token",
                   "This form did not come from this server's page, or cookies are blocked. Open the page again");
    return genuine;
}
