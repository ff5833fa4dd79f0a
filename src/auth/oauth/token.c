/* Where a client trades a code or a refresh token for tokens, and gives them up. */
#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/registry.h"
#include "auth/oauth/syntax.h"
#include "base/json_write.h"
#include "base/log.h"

static void refuse_grant(struct oauth_request *request, const char *message)
{
    oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_grant", message);
}

static void revoke_grant(struct oauth_request *request, const struct json *grant, store_handler *on_revoked)
{
    struct transaction *transaction = transaction_begin(request->auth->store);
    grants_revoke(transaction, json_get_int(grant, "id"));
    transaction_commit(transaction, request->arena, on_revoked, request);
}

static void on_revoked_for_reuse(void *request, int64_t result)
{
    if (oauth_check_written(request, result))
        refuse_grant(request, "This was used before, so the grant is revoked; sign in again");
}

/* Two parties hold the secret, and there is no telling which is the client. */
static void revoke_for_reuse(struct oauth_request *request)
{
    log_warn("a code or refresh token of %s was used twice, so its grant is revoked",
             json_get_cstr(request->grant, "login"));
    revoke_grant(request, request->grant, on_revoked_for_reuse);
}

static void send_tokens(struct oauth_request *request, const struct app_tokens *tokens)
{
    struct buf *out = arena_buf(request->arena);
    json_open(out, '{');
    json_put_cstr(out, "access_token", tokens->access);
    json_put_cstr(out, "token_type", "Bearer");
    json_put_int(out, "expires_in", oauth_settings(request->engine)->access_token_seconds);
    json_put_cstr(out, "refresh_token", tokens->refresh);
    json_put_cstr(out, "scope", oauth_scopes(grant_tier(request->grant)));
    json_close(out, '}');
    exchange_reply_json(request->exchange, HTTP_STATUS_OK, out);
}

/* Makes the row the request's grant if it is this client's. False after answering. */
static bool take_grant(struct oauth_request *request, const struct json *rows)
{
    struct str client = oauth_field(request, "client_id");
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

/* Reads the grant of the request's refresh token. False after answering. */
static bool take_refreshed_grant(struct oauth_request *request)
{
    return take_grant(request,
                      grants_find_refresh(request->auth, request->arena, oauth_field(request, "refresh_token")));
}

static bool is_current(const struct oauth_request *request, struct str refresh)
{
    return str_equal(token_hash(request->arena, refresh), json_get_str(request->grant, "refresh_hash"));
}

static void repeat_or_revoke(struct oauth_request *request, struct str refresh)
{
    struct app_tokens tokens;
    if (grants_repeat_tokens(request->auth, request->arena, request->grant, refresh, &tokens))
        send_tokens(request, &tokens);
    else
        revoke_for_reuse(request);
}

struct rotation {
    struct oauth_request *request;
    struct str refresh; /* empty for a code */
    struct app_tokens tokens;
};

/* When nothing was rotated, another request has spent the code or token first. */
static void on_rotated(void *context, int64_t grant)
{
    const struct rotation *rotation = context;
    struct oauth_request *request = rotation->request;
    if (grant > 0)
        send_tokens(request, &rotation->tokens);
    else if (!oauth_check_written(request, grant) || !oauth_check_config(request))
        return;
    else if (rotation->refresh.len == 0)
        revoke_for_reuse(request);
    else if (take_refreshed_grant(request))
        repeat_or_revoke(request, rotation->refresh);
}

static void issue(struct oauth_request *request, struct str refresh)
{
    struct rotation *rotation = ARENA_MAKE(request->arena, struct rotation, request, refresh);
    struct transaction *transaction = transaction_begin(request->auth->store);
    grants_rotate(transaction, request->auth, request->arena, request->grant, refresh, &rotation->tokens);
    registry_mark_authorized(transaction, oauth_field(request, "client_id"));
    transaction_commit(transaction, request->arena, on_rotated, rotation);
}

static void redeem_code(struct oauth_request *request)
{
    if (!take_grant(request, grants_find_code(request->auth, request->arena, oauth_field(request, "code"))))
        return;
    struct str redirect_uri = oauth_field(request, "redirect_uri");
    if (!pkce_verify(request->arena, oauth_field(request, "code_verifier"), json_get_str(request->grant, "challenge")))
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
    struct str refresh = oauth_field(request, "refresh_token");
    struct app_tokens tokens;
    if (status != ACCOUNT_OK)
        oauth_refuse(request, status);
    else if (grants_repeat_tokens(request->auth, request->arena, request->grant, refresh, &tokens))
        send_tokens(request, &tokens);
    else
        issue(request, refresh);
}

static void redeem_refresh_token(struct oauth_request *request)
{
    struct str refresh = oauth_field(request, "refresh_token");
    struct app_tokens tokens;
    if (!take_refreshed_grant(request))
        return;
    /* Reuse is looked for first: a thief could otherwise hide it by using up the rate limit. */
    if (!is_current(request, refresh) &&
        !grants_repeat_tokens(request->auth, request->arena, request->grant, refresh, &tokens))
        revoke_for_reuse(request);
    else if (oauth_check_request_rate(request))
        account_check(request->auth, request->arena, request->grant, on_account_status, request);
}

void endpoint_token(struct oauth_request *request)
{
    struct str type = oauth_field(request, "grant_type"), resource = oauth_field(request, "resource");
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

static void on_revoked(void *context, int64_t result)
{
    struct oauth_request *request = context;
    if (oauth_check_written(request, result))
        http_respond(request->exchange, HTTP_STATUS_OK, NULL, STR(""));
}

/* Whoever holds a token may end its grant. An unknown one is as good as revoked. */
void endpoint_revoke(struct oauth_request *request)
{
    struct str token = oauth_field(request, "token");
    if (token.len == 0) {
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_request", "The body must be a form with a token");
        return;
    }
    const struct json *rows =
        (str_starts(token, REFRESH_PREFIX) ? grants_find_refresh : grants_use)(request->auth, request->arena, token);
    if (json_first(rows))
        revoke_grant(request, rows->first, on_revoked);
    else if (oauth_check_store(request, rows))
        on_revoked(request, 0);
}
