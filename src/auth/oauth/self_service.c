/* What a person does on their account page. */
#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/pages.h"
#include "base/log.h"
#include "base/suggest.h"

static int64_t account_of(const struct oauth_request *request)
{
    return json_get_int(request->grant, "account");
}

static const struct json *list(const struct oauth_request *request, const char *kind)
{
    return grants_list(request->auth, request->arena, account_of(request), kind);
}

static void show(struct oauth_request *request, const char *error)
{
    const struct json *apps = list(request, GRANT_APP), *tokens = list(request, GRANT_TOKEN);
    if (oauth_check_store(request, apps) && oauth_check_store(request, tokens))
        page_account(request, apps, tokens, error);
}

/* Returns what is wrong with the form, or NULL. */
static const char *read_spec(const struct oauth_request *request, struct grant_spec *spec)
{
    int64_t days = TOKEN_DEFAULT_DAYS;
    struct str days_text = json_get_str(request->form, "days");
    *spec = (struct grant_spec){account_of(request), GRANT_TOKEN, str_trim(json_get_str(request->form, "name"))};
    if (!name_is_valid(spec->name))
        return arena_printf(request->arena, "A token needs a name on one line, of at most %d bytes.", NAME_MAX_BYTES);
    if (!token_scope_parse(json_get_str(request->form, "access"), &spec->scope) || spec->scope == TIER_ELEVATED)
        return "A token is either read-only, or for reading and writing.";
    if (days_text.len > 0 && (!str_to_int(days_text, &days) || days < 1 || days > PERSONAL_TOKEN_MAX_DAYS))
        return arena_printf(request->arena, "A token lasts from 1 to %d days.", PERSONAL_TOKEN_MAX_DAYS);
    if (json_count(list(request, GRANT_TOKEN)) >= MAX_GRANTS_OF_A_KIND)
        return arena_printf(request->arena, "You have %d tokens, which is the limit. Revoke one first.",
                            MAX_GRANTS_OF_A_KIND);
    spec->seconds = days * DAY_SECONDS;
    return NULL;
}

static void create_token(struct oauth_request *request)
{
    struct grant_spec spec;
    const char *error = read_spec(request, &spec);
    if (error) {
        show(request, error);
        return;
    }
    const char *secret = token_generate(request->arena, PERSONAL_PREFIX);
    const struct json *rows = grants_add(request->auth, request->arena, &spec, secret);
    if (json_first(rows)) {
        log_info("%s made the token %s", json_get_cstr(request->grant, "login"), quoted(request->arena, spec.name));
        page_new_token(request, spec.name, secret);
    } else if (oauth_check_store(request, rows)) {
        show(request, "You already have a token of that name. Revoke it first, or choose another name.");
    }
}

static void revoke_grant(struct oauth_request *request, struct str id_text)
{
    int64_t id;
    if (!str_to_int(id_text, &id))
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_request", "The form names nothing to revoke");
    else if (oauth_check_store(request, grants_revoke(request->auth, request->arena, account_of(request), id)))
        oauth_redirect(request, oauth_url(request->arena, request->engine, "/account"));
}

static void on_account_status(void *context, enum account_status status, const char *forge_token)
{
    (void)forge_token;
    struct oauth_request *request = context;
    if (status == ACCOUNT_SIGNED_OUT && !request->form)
        page_welcome(request);
    else if (status != ACCOUNT_OK)
        oauth_refuse(request, status);
    else if (request->form)
        create_token(request);
    else
        show(request, NULL);
}

static void serve_session(struct oauth_request *request)
{
    struct str action = json_get_str(request->form, "action");
    /* Giving up access does not wait for the forge. */
    if (str_is(action, "sign-out")) {
        oauth_set_cookie(request, SESSION_COOKIE, "");
        revoke_grant(request, json_get_str(request->grant, "id"));
    } else if (str_is(action, "revoke")) {
        revoke_grant(request, json_get_str(request->form, "id"));
    } else {
        account_check(request->auth, request->arena, request->grant, on_account_status, request);
    }
}

void endpoint_account(struct oauth_request *request)
{
    if (request->form && !oauth_check_csrf(request, SESSION_COOKIE))
        return;
    const struct json *rows = grants_use(request->auth, request->arena, oauth_cookie(request, SESSION_COOKIE));
    if (!oauth_check_store(request, rows))
        return;
    /* A token in the cookie is no session: an app could otherwise make itself a wider token. */
    request->grant = str_is(json_get_str(rows->first, "kind"), GRANT_SESSION) ? rows->first : NULL;
    if (!request->grant && request->form)
        oauth_fail(request, HTTP_STATUS_FORBIDDEN, "session_expired",
                   "Your session has ended, so nothing was changed. Sign in again");
    else if (!request->grant)
        page_welcome(request);
    else if (oauth_check_request_rate(request))
        serve_session(request);
}
