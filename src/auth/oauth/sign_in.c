#include "auth/oauth/sign_in.h"

#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "base/log.h"
#include "base/suggest.h"

enum { MAX_PENDING = 10000, PENDING_SECONDS = 15 * 60, CODE_SECONDS = 2 * 60, SESSION_SECONDS = 60 * 60 };

struct arrival {
    struct visit *visit;
    struct authorization authorization; /* its client is empty for the account page */
    struct forge_tokens tokens;
};

void authorization_answer(struct visit *visit, const struct authorization *authorization, const char *name,
                          const char *value)
{
    struct buf *url = arena_buf(visit->arena);
    buf_add(url, authorization->redirect_uri);
    if (!str_contains(authorization->redirect_uri, "?"))
        buf_add_char(url, '?');
    form_add(url, name, str_of(value));
    form_add(url, "state", authorization->state);
    form_add(url, "iss", str_of(oauth_url(visit->arena, visit->engine, "")));
    visit_redirect(visit, buf_cstr(url));
}

/* With the browser in the key, nobody can consent in their own browser and have another person finish the trip. */
static struct str pending_key(struct arena *arena, struct str state, struct str browser)
{
    return token_hash(arena, str_of(arena_printf(arena, "%.*s;%.*s", STR_ARG(state), STR_ARG(browser))));
}

void sign_in_begin(struct visit *visit, const struct authorization *authorization)
{
    struct arena *arena = visit->arena;
    struct tallies *pending = &visit->auth->sign_ins;
    struct str state = str_of(token_generate(arena, "")), verifier = str_of(token_generate(arena, ""));
    struct buf *note = arena_buf(arena);
    form_add(note, "verifier", verifier);
    if (authorization) {
        form_add(note, "client", authorization->client);
        form_add(note, "name", authorization->name);
        form_add(note, "redirect_uri", authorization->redirect_uri);
        form_add(note, "state", authorization->state);
        form_add(note, "challenge", authorization->challenge);
        form_add(note, "scope", str_of(tier_names[authorization->scope]));
    }
    if (pending->size >= MAX_PENDING)
        tally_remove(pending, CONTAINER_OF(pending->by_age.next, struct tally, link));
    tally_get(pending, pending_key(arena, state, visit_browser(visit)), PENDING_SECONDS)->note =
        must(strdup(buf_cstr(note)));
    visit_redirect(visit, upstream_sign_in_url(arena, visit->engine, state, verifier));
}

void endpoint_sign_in(struct visit *visit)
{
    if (visit_meter(visit))
        sign_in_begin(visit, NULL);
}

static void on_vetted(void *context, const struct person *person)
{
    const struct arrival *arrival = context;
    const struct authorization *asked = &arrival->authorization;
    struct visit *visit = arrival->visit;
    if (!visit_resumes(visit))
        return;
    if (person->standing != STANDING_GOOD) {
        log_info("refused the sign-in of %s: %s", person->login ? person->login : "an account",
                 standing_refusal(person->standing)->code);
        visit_refuse(visit, person->standing);
        return;
    }
    bool for_app = asked->client.len > 0;
    int64_t account = account_sign_in(visit->auth, visit->arena, person, &arrival->tokens);
    const struct grant_terms terms = {account,
                                      for_app ? GRANT_CODE : GRANT_SESSION,
                                      asked->name,
                                      asked->scope,
                                      for_app ? CODE_SECONDS : SESSION_SECONDS,
                                      asked->client,
                                      asked->redirect_uri,
                                      asked->challenge};
    const char *secret = token_generate(visit->arena, "");
    if (!visit_stored(visit, account ? grants_add(visit->auth, visit->arena, &terms, secret) : NULL))
        return;
    log_info("%s signed in for %s", person->login, for_app ? quoted(visit->arena, asked->name) : "the account page");
    if (for_app) {
        authorization_answer(visit, asked, "code", secret);
    } else {
        visit_set_cookie(visit, SESSION_COOKIE, secret);
        visit_redirect(visit, oauth_url(visit->arena, visit->engine, "/account"));
    }
}

static void on_tokens(void *context, const struct ask_answer *answer)
{
    struct arrival *arrival = context;
    struct visit *visit = arrival->visit;
    if (upstream_read_tokens(visit->arena, answer, &arrival->tokens))
        upstream_vet(visit->arena, visit->engine, arrival->tokens.access, on_vetted, arrival);
    else
        visit_refuse(visit, STANDING_UNKNOWN);
}

static void on_no_code(const struct arrival *arrival)
{
    struct visit *visit = arrival->visit;
    struct str error = json_get_str(visit->query, "error"), cause = json_get_str(visit->query, "error_description");
    if (str_is(error, "access_denied") && arrival->authorization.client.len > 0)
        authorization_answer(visit, &arrival->authorization, "error", "access_denied");
    else
        visit_fail(visit, HTTP_STATUS_FORBIDDEN, "access_denied",
                   arena_printf(visit->arena, "The forge did not sign you in. It said %s",
                                quoted(visit->arena, cause.len > 0 ? cause : error)));
}

void endpoint_callback(struct visit *visit)
{
    struct arena *arena = visit->arena;
    struct tally *pending = tally_find(&visit->auth->sign_ins, pending_key(arena, json_get_str(visit->query, "state"),
                                                                           visit_cookie(visit, BROWSER_COOKIE)));
    if (!pending) {
        visit_fail(visit, HTTP_STATUS_BAD_REQUEST, "invalid_state",
                   "This sign-in is over, took too long, or began in another browser. Start it again");
        return;
    }
    const struct json *note = form_parse(arena, str_of(pending->note));
    tally_remove(&visit->auth->sign_ins, pending);
    struct arrival *arrival = ARENA_NEW(arena, struct arrival);
    *arrival =
        (struct arrival){visit,
                         {json_get_str(note, "client"), json_get_str(note, "name"), json_get_str(note, "redirect_uri"),
                          json_get_str(note, "state"), json_get_str(note, "challenge"), grant_tier(note)}};
    struct str code = json_get_str(visit->query, "code");
    if (code.len > 0)
        upstream_ask_tokens(arena, visit->engine, code, json_get_str(note, "verifier"), on_tokens, arrival);
    else
        on_no_code(arrival);
}
