/* Where a client trades a code or a refresh token for tokens, and gives them up. */
#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/registry.h"
#include "auth/oauth/syntax.h"
#include "base/json_write.h"
#include "base/log.h"

static struct str field(const struct visit *visit, const char *name)
{
    return json_get_str(visit->form, name);
}

static void refuse_grant(struct visit *visit, const char *message)
{
    visit_fail(visit, HTTP_STATUS_BAD_REQUEST, "invalid_grant", message);
}

/* Two parties hold the secret, and there is no telling which is the client. */
static void end_for_reuse(struct visit *visit)
{
    log_warn("a code or refresh token of %s was used twice, so its grant is revoked",
             json_get_cstr(visit->grant, "login"));
    if (visit_stored(visit, grants_end(visit->auth, visit->arena, visit->grant)))
        refuse_grant(visit, "This was used before, so the grant is revoked; sign in again");
}

static void issue(struct visit *visit, struct str refresh)
{
    struct app_tokens tokens;
    const struct json *rows = grants_rotate(visit->auth, visit->arena, visit->grant, refresh, &tokens);
    if (!visit_stored(visit, rows))
        return;
    if (rows->count == 0) {
        end_for_reuse(visit);
        return;
    }
    registry_keep(visit, field(visit, "client_id"));
    struct buf *out = arena_buf(visit->arena);
    json_open(out, '{');
    json_put_cstr(out, "access_token", tokens.access);
    json_put_cstr(out, "token_type", "Bearer");
    json_put_int(out, "expires_in", oauth_settings(visit->engine)->access_token_seconds);
    json_put_cstr(out, "refresh_token", tokens.refresh);
    json_put_cstr(out, "scope", oauth_scopes(grant_tier(visit->grant)));
    json_close(out, '}');
    exchange_reply_json(visit->exchange, HTTP_STATUS_OK, out);
}

/* Makes the row the visit's grant if it is this client's. False after answering. */
static bool take_grant(struct visit *visit, const struct json *rows)
{
    struct str client = field(visit, "client_id");
    if (!visit_stored(visit, rows))
        return false;
    if (rows->first && str_equal(json_get_str(rows->first, "client"), client)) {
        visit->grant = rows->first;
        return true;
    }
    if (registry_lacks(visit, client))
        visit_fail(visit, HTTP_STATUS_BAD_REQUEST, "invalid_client", "The client_id is missing or not registered");
    else
        refuse_grant(visit, "The code or refresh token is unknown, has expired, was revoked, or is another client's");
    return false;
}

static void redeem_code(struct visit *visit)
{
    if (!take_grant(visit, grants_find_code(visit->auth, visit->arena, field(visit, "code"))))
        return;
    struct str redirect_uri = field(visit, "redirect_uri");
    if (!pkce_verify(visit->arena, field(visit, "code_verifier"), json_get_str(visit->grant, "challenge")))
        refuse_grant(visit, "The code_verifier does not fit the code_challenge");
    else if (redirect_uri.len > 0 && !str_equal(redirect_uri, json_get_str(visit->grant, "redirect_uri")))
        refuse_grant(visit, "The redirect_uri is not the one that the code was sent to");
    else
        issue(visit, STR(""));
}

static void on_standing(void *context, enum standing standing, const char *forge_token)
{
    (void)forge_token;
    struct visit *visit = context;
    if (standing == STANDING_GOOD)
        issue(visit, field(visit, "refresh_token"));
    else
        visit_refuse(visit, standing);
}

static void redeem_refresh_token(struct visit *visit)
{
    struct str token = field(visit, "refresh_token");
    if (!take_grant(visit, grants_find_refresh(visit->auth, visit->arena, token)))
        return;
    /* Reuse comes first: a thief could otherwise hide it by spending the allowance. */
    if (!str_equal(token_hash(visit->arena, token), json_get_str(visit->grant, "refresh_hash")))
        end_for_reuse(visit);
    else if (visit_meter(visit))
        account_check(visit->auth, visit->arena, visit->grant, on_standing, visit);
}

void endpoint_token(struct visit *visit)
{
    struct str type = field(visit, "grant_type"), resource = field(visit, "resource");
    if (resource.len > 0 && !resource_matches(visit->arena, auth_config(visit->auth)->public_url, resource))
        visit_fail(
            visit, HTTP_STATUS_BAD_REQUEST, "invalid_target",
            arena_printf(visit->arena, "The only resource here is %s", oauth_url(visit->arena, visit->engine, "/mcp")));
    else if (str_is(type, "authorization_code"))
        redeem_code(visit);
    else if (str_is(type, "refresh_token"))
        redeem_refresh_token(visit);
    else
        visit_fail(visit, HTTP_STATUS_BAD_REQUEST, "unsupported_grant_type",
                   "The body must be a form whose grant_type is authorization_code or refresh_token");
}

/* Whoever holds a token may end its grant. An unknown one is as good as revoked. */
void endpoint_revoke(struct visit *visit)
{
    struct str token = field(visit, "token");
    if (token.len == 0) {
        visit_fail(visit, HTTP_STATUS_BAD_REQUEST, "invalid_request", "The body must be a form with a token");
        return;
    }
    const struct json *rows =
        (str_starts(token, REFRESH_PREFIX) ? grants_find_refresh : grants_use)(visit->auth, visit->arena, token);
    if (visit_stored(visit, json_first(rows) ? grants_end(visit->auth, visit->arena, rows->first) : rows))
        http_respond(visit->exchange, HTTP_STATUS_OK, NULL, STR(""));
}
