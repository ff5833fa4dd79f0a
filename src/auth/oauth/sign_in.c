#include "auth/oauth/sign_in.h"

#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "base/log.h"
#include "base/suggest.h"

enum { MAX_PENDING = 10000, PENDING_SECONDS = 15 * 60, CODE_SECONDS = 2 * 60, SESSION_SECONDS = 60 * 60 };

struct callback {
    struct oauth_request *request;
    struct authorization authorization; /* its client is empty for the account page */
    struct forge_tokens tokens;
};

void authorization_respond(struct oauth_request *request, const struct authorization *authorization, const char *name,
                           const char *value)
{
    struct buf *url = arena_buf(request->arena);
    buf_add(url, authorization->redirect_uri);
    if (!str_contains(authorization->redirect_uri, "?"))
        buf_add_char(url, '?');
    form_add(url, name, str_of(value));
    form_add(url, "state", authorization->state);
    form_add(url, "iss", str_of(oauth_url(request->arena, request->engine, "")));
    oauth_redirect(request, buf_cstr(url));
}

/* With the browser in the key, nobody can consent in their own browser and have another person finish the trip. */
static struct str pending_key(struct arena *arena, struct str state, struct str browser)
{
    return token_hash(arena, str_of(arena_printf(arena, "%.*s;%.*s", STR_ARG(state), STR_ARG(browser))));
}

void sign_in_begin(struct oauth_request *request, const struct authorization *authorization)
{
    struct arena *arena = request->arena;
    struct ttl_map *pending = &request->auth->sign_ins;
    struct str state = str_of(token_generate(arena, "")), verifier = str_of(token_generate(arena, ""));
    struct buf *value = arena_buf(arena);
    form_add(value, "verifier", verifier);
    if (authorization) {
        form_add(value, "client", authorization->client);
        form_add(value, "name", authorization->name);
        form_add(value, "redirect_uri", authorization->redirect_uri);
        form_add(value, "state", authorization->state);
        form_add(value, "challenge", authorization->challenge);
        form_add(value, "scope", str_of(tier_names[authorization->scope]));
    }
    if (pending->size >= MAX_PENDING)
        ttl_map_remove(pending, CONTAINER_OF(pending->by_age.next, struct ttl_entry, link));
    ttl_map_get(pending, pending_key(arena, state, oauth_browser_id(request)), PENDING_SECONDS)->value =
        must(strdup(buf_cstr(value)));
    oauth_redirect(request, upstream_sign_in_url(arena, request->engine, state, verifier));
}

void endpoint_sign_in(struct oauth_request *request)
{
    if (oauth_check_request_rate(request))
        sign_in_begin(request, NULL);
}

static void on_user_checked(void *context, const struct person *person)
{
    const struct callback *callback = context;
    const struct authorization *asked = &callback->authorization;
    struct oauth_request *request = callback->request;
    if (!oauth_check_config(request))
        return;
    if (person->status != ACCOUNT_OK) {
        log_info("refused the sign-in of %s: %s", person->login ? person->login : "an account",
                 account_refusal(person->status)->code);
        oauth_refuse(request, person->status);
        return;
    }
    bool for_app = asked->client.len > 0;
    int64_t account = account_sign_in(request->auth, request->arena, person, &callback->tokens);
    const struct grant_spec spec = {account,
                                    for_app ? GRANT_CODE : GRANT_SESSION,
                                    asked->name,
                                    asked->scope,
                                    for_app ? CODE_SECONDS : SESSION_SECONDS,
                                    asked->client,
                                    asked->redirect_uri,
                                    asked->challenge};
    const char *secret = token_generate(request->arena, "");
    if (!oauth_check_store(request, account ? grants_add(request->auth, request->arena, &spec, secret) : NULL))
        return;
    log_info("%s signed in for %s", person->login, for_app ? quoted(request->arena, asked->name) : "the account page");
    if (for_app) {
        authorization_respond(request, asked, "code", secret);
    } else {
        oauth_set_cookie(request, SESSION_COOKIE, secret);
        oauth_redirect(request, oauth_url(request->arena, request->engine, "/account"));
    }
}

static void on_tokens(void *context, const struct json_response *response)
{
    struct callback *callback = context;
    struct oauth_request *request = callback->request;
    if (upstream_read_tokens(request->arena, response, &callback->tokens))
        upstream_check_user(request->arena, request->engine, callback->tokens.access, on_user_checked, callback);
    else
        oauth_refuse(request, ACCOUNT_UNKNOWN);
}

static void on_no_code(const struct callback *callback)
{
    struct oauth_request *request = callback->request;
    struct str error = json_get_str(request->query, "error"), cause = json_get_str(request->query, "error_description");
    if (str_is(error, "access_denied") && callback->authorization.client.len > 0)
        authorization_respond(request, &callback->authorization, "error", "access_denied");
    else
        oauth_fail(request, HTTP_STATUS_FORBIDDEN, "access_denied",
                   arena_printf(request->arena, "The forge did not sign you in. It said %s",
                                quoted(request->arena, cause.len > 0 ? cause : error)));
}

void endpoint_callback(struct oauth_request *request)
{
    struct arena *arena = request->arena;
    struct ttl_entry *pending =
        ttl_map_find(&request->auth->sign_ins,
                     pending_key(arena, json_get_str(request->query, "state"), oauth_cookie(request, BROWSER_COOKIE)));
    if (!pending) {
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_state",
                   "This sign-in is over, took too long, or began in another browser. Start it again");
        return;
    }
    const struct json *value = form_parse(arena, str_of(pending->value));
    ttl_map_remove(&request->auth->sign_ins, pending);
    struct callback *callback = ARENA_NEW(arena, struct callback);
    *callback = (struct callback){request,
                                  {json_get_str(value, "client"), json_get_str(value, "name"),
                                   json_get_str(value, "redirect_uri"), json_get_str(value, "state"),
                                   json_get_str(value, "challenge"), grant_tier(value)}};
    struct str code = json_get_str(request->query, "code");
    if (code.len > 0)
        upstream_request_tokens(arena, request->engine, code, json_get_str(value, "verifier"), on_tokens, callback);
    else
        on_no_code(callback);
}
