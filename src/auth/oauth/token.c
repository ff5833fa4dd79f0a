/* Where a client trades a code or a refresh token for tokens, and gives them up. */
#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/registry.h"
#include "auth/oauth/syntax.h"
#include "base/json_write.h"
#include "base/log.h"

static struct str field(const struct oauth_request *request, const char *name)
{
    return json_get_str(request->form, name);
}

static void refuse_grant(struct oauth_request *request, const char *message)
{
    oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_grant", message);
}

/* Two parties hold the secret, and there is no telling which is the client. */
static void end_for_reuse(struct oauth_request *request)
{
    log_warn("a code or refresh token of %s was used twice, so its grant is revoked",
             json_get_cstr(request->grant, "login"));
    if (oauth_check_store(request, grants_end(request->auth, request->arena, request->grant)))
        refuse_grant(request, "This was used before, so the grant is revoked; sign in again");
}

static void issue(struct oauth_request *request, struct str refresh)
{
    struct app_tokens tokens;
    const struct json *rows = grants_rotate(request->auth, request->arena, request->grant, refresh, &tokens);
    if (!oauth_check_store(request, rows))
        return;
    if (rows->count == 0) {
        end_for_reuse(request);
        return;
    }
    registry_keep(request, field(request, "client_id"));
    struct buf *out = arena_buf(request->arena);
    json_open(out, '{');
    json_put_cstr(out, "access_token", tokens.access);
    json_put_cstr(out, "token_type", "Bearer");
    json_put_int(out, "expires_in", oauth_settings(request->engine)->access_token_seconds);
    json_put_cstr(out, "refresh_token", tokens.refresh);
    json_put_cstr(out, "scope", oauth_scopes(grant_tier(request->grant)));
    json_close(out, '}');
    exchange_reply_json(request->exchange, HTTP_STATUS_OK, out);
}

/* Makes the row the request's grant if it is this client's. False after answering. */
static bool take_grant(struct oauth_request *request, const struct json *rows)
{
    struct str client = field(request, "client_id");
    if (!oauth_check_store(request, rows))
        return false;
    if (rows->first && str_equal(json_get_str(rows->first, "client"), client)) {
        request->grant = rows->first;
        return true;
    }
    if (registry_is_unknown(request, client))
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_client", "The client_id is missing or not registered");
    else
        refuse_grant(request, "The code or refresh token is unknown, has expired, was revoked, or is another client's");
    return false;
}

static void redeem_code(struct oauth_request *request)
{
    if (!take_grant(request, grants_find_code(request->auth, request->arena, field(request, "code"))))
        return;
    struct str redirect_uri = field(request, "redirect_uri");
    if (!pkce_verify(request->arena, field(request, "code_verifier"), json_get_str(request->grant, "challenge")))
        refuse_grant(request, "The code_verifier does not fit the code_challenge");
    else if (redirect_uri.len > 0 && !str_equal(redirect_uri, json_get_str(request->grant, "redirect_uri")))
        refuse_grant(request, "The redirect_uri is not the one that the code was sent to");
    else
        issue(request, STR(""));
}

static void on_account_status(void *context, enum account_status status, const char *forge_token)
{
    (void)forge_token;
    struct oauth_request *request = context;
    if (status == ACCOUNT_OK)
        issue(request, field(request, "refresh_token"));
    else
        oauth_refuse(request, status);
}

static void redeem_refresh_token(struct oauth_request *request)
{
    struct str token = field(request, "refresh_token");
    if (!take_grant(request, grants_find_refresh(request->auth, request->arena, token)))
        return;
    /* Reuse comes first: a thief could otherwise hide it by spending the allowance. */
    if (!str_equal(token_hash(request->arena, token), json_get_str(request->grant, "refresh_hash")))
        end_for_reuse(request);
    else if (oauth_check_request_rate(request))
        account_check(request->auth, request->arena, request->grant, on_account_status, request);
}

void endpoint_token(struct oauth_request *request)
{
    struct str type = field(request, "grant_type"), resource = field(request, "resource");
    if (resource.len > 0 && !resource_matches(request->arena, auth_config(request->auth)->public_url, resource))
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_target",
                   arena_printf(request->arena, "The only resource here is %s",
                                oauth_url(request->arena, request->engine, "/mcp")));
    else if (str_is(type, "authorization_code"))
        redeem_code(request);
    else if (str_is(type, "refresh_token"))
        redeem_refresh_token(request);
    else
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "unsupported_grant_type",
                   "The body must be a form whose grant_type is authorization_code or refresh_token");
}

/* Whoever holds a token may end its grant. An unknown one is as good as revoked. */
void endpoint_revoke(struct oauth_request *request)
{
    struct str token = field(request, "token");
    if (token.len == 0) {
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_request", "The body must be a form with a token");
        return;
    }
    const struct json *rows =
        (str_starts(token, REFRESH_PREFIX) ? grants_find_refresh : grants_use)(request->auth, request->arena, token);
    if (oauth_check_store(request, json_first(rows) ? grants_end(request->auth, request->arena, rows->first) : rows))
        http_respond(request->exchange, HTTP_STATUS_OK, NULL, STR(""));
}
