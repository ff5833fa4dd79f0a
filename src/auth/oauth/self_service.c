/* What a person does on their account page. */
#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/pages.h"
#include "base/log.h"
#include "base/suggest.h"

static int64_t account_of(const struct visit *visit)
{
    return json_get_int(visit->grant, "account");
}

static const struct json *list(const struct visit *visit, const char *kind)
{
    return grants_list(visit->auth, visit->arena, account_of(visit), kind);
}

static void show(struct visit *visit, const char *complaint)
{
    const struct json *apps = list(visit, GRANT_APP), *tokens = list(visit, GRANT_TOKEN);
    if (visit_stored(visit, apps) && visit_stored(visit, tokens))
        page_account(visit, apps, tokens, complaint);
}

/* Returns what is wrong with the form, or NULL. */
static const char *read_terms(const struct visit *visit, struct grant_terms *terms)
{
    int64_t days = TOKEN_DEFAULT_DAYS;
    struct str days_text = json_get_str(visit->form, "days");
    *terms = (struct grant_terms){account_of(visit), GRANT_TOKEN, str_trim(json_get_str(visit->form, "name"))};
    if (!name_is_presentable(terms->name))
        return arena_printf(visit->arena, "A token needs a name on one line, of at most %d bytes.", NAME_MAX_BYTES);
    if (!token_scope_parse(json_get_str(visit->form, "access"), &terms->scope) || terms->scope == TIER_ELEVATED)
        return "A token is either read-only, or for reading and writing.";
    if (days_text.len > 0 && (!str_to_int(days_text, &days) || days < 1 || days > PERSONAL_TOKEN_MAX_DAYS))
        return arena_printf(visit->arena, "A token lasts from 1 to %d days.", PERSONAL_TOKEN_MAX_DAYS);
    if (json_count(list(visit, GRANT_TOKEN)) >= MAX_GRANTS_OF_A_KIND)
        return arena_printf(visit->arena, "You have %d tokens, which is the limit. Revoke one first.",
                            MAX_GRANTS_OF_A_KIND);
    terms->seconds = days * DAY_SECONDS;
    return NULL;
}

static void create_token(struct visit *visit)
{
    struct grant_terms terms;
    const char *complaint = read_terms(visit, &terms);
    if (complaint) {
        show(visit, complaint);
        return;
    }
    const char *secret = token_generate(visit->arena, PERSONAL_PREFIX);
    const struct json *rows = grants_add(visit->auth, visit->arena, &terms, secret);
    if (json_first(rows)) {
        log_info("%s made the token %s", json_get_cstr(visit->grant, "login"), quoted(visit->arena, terms.name));
        page_new_token(visit, terms.name, secret);
    } else if (visit_stored(visit, rows)) {
        show(visit, "You already have a token of that name. Revoke it first, or choose another name.");
    }
}

static void revoke_grant(struct visit *visit, struct str id_text)
{
    int64_t id;
    if (!str_to_int(id_text, &id))
        visit_fail(visit, HTTP_STATUS_BAD_REQUEST, "invalid_request", "The form names nothing to revoke");
    else if (visit_stored(visit, grants_revoke(visit->auth, visit->arena, account_of(visit), id)))
        visit_redirect(visit, oauth_url(visit->arena, visit->engine, "/account"));
}

static void on_standing(void *context, enum standing standing, const char *forge_token)
{
    (void)forge_token;
    struct visit *visit = context;
    if (standing == STANDING_SIGNED_OUT && !visit->form)
        page_welcome(visit);
    else if (standing != STANDING_GOOD)
        visit_refuse(visit, standing);
    else if (visit->form)
        create_token(visit);
    else
        show(visit, NULL);
}

static void serve_session(struct visit *visit)
{
    struct str action = json_get_str(visit->form, "action");
    /* Giving up access does not wait for the forge. */
    if (str_is(action, "sign-out")) {
        visit_set_cookie(visit, SESSION_COOKIE, "");
        revoke_grant(visit, json_get_str(visit->grant, "id"));
    } else if (str_is(action, "revoke")) {
        revoke_grant(visit, json_get_str(visit->form, "id"));
    } else {
        account_check(visit->auth, visit->arena, visit->grant, on_standing, visit);
    }
}

void endpoint_account(struct visit *visit)
{
    if (visit->form && !visit_checks_csrf(visit, SESSION_COOKIE))
        return;
    const struct json *rows = grants_use(visit->auth, visit->arena, visit_cookie(visit, SESSION_COOKIE));
    if (!visit_stored(visit, rows))
        return;
    /* A token in the cookie is no session: an app could otherwise make itself a wider token. */
    visit->grant = str_is(json_get_str(rows->first, "kind"), GRANT_SESSION) ? rows->first : NULL;
    if (!visit->grant && visit->form)
        visit_fail(visit, HTTP_STATUS_FORBIDDEN, "session_expired",
                   "Your session has ended, so nothing was changed. Sign in again");
    else if (!visit->grant)
        page_welcome(visit);
    else if (visit_meter(visit))
        serve_session(visit);
}
