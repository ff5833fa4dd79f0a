/* What a person does on their account page. Each form ends in a redirect to a page that says what was done, so that a
 * reload repeats nothing. A double click sends a form twice, and both times must lead to that same page. */
#include <inttypes.h>

#include "auth/oauth/accounts.h"
#include "auth/oauth/display_name.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/sign_in.h"
#include "auth/pages/pages.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/suggest.h"

/* How long the page waits for the forge before it does without. */
enum { FORGE_WAIT_MS = 3000 };

static int64_t account_of(const struct oauth_request *request)
{
    return json_get_int(request->grant, "account");
}

static const struct json *list(const struct oauth_request *request, const char *kind)
{
    return grants_list(request->auth, request->arena, account_of(request), kind);
}

/* A key of `form_results` that only this session can find. */
static struct str result_key(const struct oauth_request *request, const char *kind, struct str detail)
{
    return token_hash(request->arena,
                      str_of(arena_printf(request->arena, "%.*s %s %.*s",
                                          STR_ARG(oauth_cookie(request, SESSION_COOKIE)), kind, STR_ARG(detail))));
}

static struct ttl_entry *find_result(const struct oauth_request *request, struct str key)
{
    return ttl_map_find(&request->auth->form_results, key);
}

/* Returns the entry for the key, which keeps its value if it has one. */
static struct ttl_entry *keep_result(const struct oauth_request *request, struct str key, const char *value)
{
    struct ttl_entry *entry = ttl_map_get(&request->auth->form_results, key, MINUTE);
    if (!entry->value)
        entry->value = must(strdup(value));
    return entry;
}

static void show_account(struct oauth_request *request, enum account_status status, const struct field_error *error)
{
    const struct json *apps = list(request, GRANT_APP), *tokens = list(request, GRANT_TOKEN);
    if (oauth_check_store(request, apps) && oauth_check_store(request, tokens))
        page_account(request, status, apps, tokens, error);
}

/* The result has no message when the form is right. */
static struct field_error read_token_form(const struct oauth_request *request, struct grant_spec *spec)
{
    int64_t days = TOKEN_DEFAULT_DAYS;
    struct str days_text = oauth_field(request, "days"), name = str_trim(oauth_field(request, "name"));
    *spec = (struct grant_spec){account_of(request), GRANT_TOKEN, name_clean(request->arena, name)};
    if (spec->name.len == 0 || str_has_control(name))
        return (struct field_error){"name", "A token needs a name that can be seen, on one line."};
    if (name_is_too_long(spec->name))
        return (struct field_error){
            "name", arena_printf(request->arena, "A name has at most %d characters.", NAME_MAX_CHARACTERS)};
    if (!token_scope_parse(oauth_field(request, "access"), &spec->scope) || spec->scope == TIER_ELEVATED)
        return (struct field_error){"access", "A token is either read-only, or for reading and writing."};
    if (days_text.len > 0 && (!str_to_int(days_text, &days) || days < 1 || days > PERSONAL_TOKEN_MAX_DAYS))
        return (struct field_error){
            "days", arena_printf(request->arena, "A token lasts from 1 to %d days.", PERSONAL_TOKEN_MAX_DAYS)};
    spec->seconds = days * DAY_SECONDS;
    return (struct field_error){0};
}

struct new_token {
    struct oauth_request *request;
    struct str name, key;
    const char *secret;
};

/* Each submission gets a ticket of its own, for one showing of the secret. The browser may have dropped the page that
 * an earlier one led to. */
static void go_to_token(const struct new_token *token, int64_t id)
{
    struct oauth_request *request = token->request;
    const char *ticket = token_generate(request->arena, "");
    keep_result(request, result_key(request, "ticket", str_of(ticket)), token->secret)->count = id;
    oauth_redirect_to_path(request, arena_printf(request->arena, "/account?token=%" PRId64 "&ticket=%s", id, ticket));
}

static void on_token_saved(void *context, int64_t id)
{
    const struct new_token *token = context;
    struct oauth_request *request = token->request;
    if (id > 0) {
        log_info("%s made the token %s", json_get_cstr(request->grant, "login"), quoted(request->arena, token->name));
        keep_result(request, token->key, token->secret)->count = id;
        go_to_token(token, id);
    } else if (oauth_check_written(request, id) && oauth_check_config(request)) {
        const char *message =
            json_count(list(request, GRANT_TOKEN)) >= MAX_GRANTS_OF_A_KIND
                ? arena_printf(request->arena, "You have %d tokens, which is the limit. Revoke one first.",
                               MAX_GRANTS_OF_A_KIND)
                : "You already have a token of that name. Revoke it first, or choose another name.";
        show_account(request, ACCOUNT_OK, &(struct field_error){"name", message});
    }
}

static void create_token(struct oauth_request *request)
{
    struct grant_spec spec;
    struct field_error error = read_token_form(request, &spec);
    if (error.message) {
        show_account(request, ACCOUNT_OK, &error);
        return;
    }
    /* The form holds a nonce, so the same body means a second click, which must get the same secret. */
    struct str key = result_key(request, "create", buf_str(&request->exchange->request->body));
    const struct ttl_entry *made = keep_result(request, key, token_generate(request->arena, PERSONAL_PREFIX));
    struct new_token *token = ARENA_MAKE(request->arena, struct new_token, request, spec.name, key,
                                         arena_cstr(request->arena, str_of(made->value)));
    if (made->count > 0) {
        go_to_token(token, made->count);
        return;
    }
    struct transaction *transaction = transaction_begin(request->auth->store);
    grants_add(transaction, request->auth, request->arena, &spec, token->secret);
    transaction_commit(transaction, request->arena, on_token_saved, token);
}

static void show_token(struct oauth_request *request, const struct json *token)
{
    struct ttl_entry *ticket =
        find_result(request, result_key(request, "ticket", json_get_str(request->query, "ticket")));
    page_new_token(request, token, ticket && ticket->count == json_get_int(token, "id") ? ticket->value : NULL);
    if (ticket)
        ttl_map_remove(&request->auth->form_results, ticket);
}

static void on_revoked(void *context, int64_t result)
{
    struct oauth_request *request = context;
    if (oauth_check_written(request, result))
        oauth_redirect_to_path(request,
                               arena_printf(request->arena, "/account?revoked=%s", oauth_field(request, "id").data));
}

static void revoke_grant(struct oauth_request *request)
{
    struct str id_text = oauth_field(request, "id");
    int64_t id;
    if (!str_to_int(id_text, &id)) {
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_request", "The form names nothing to revoke");
        return;
    }
    const struct json *rows = grants_find_own(request->auth, request->arena, account_of(request), id);
    if (!oauth_check_store(request, rows))
        return;
    if (!rows->first) {
        on_revoked(request, 0);
        return;
    }
    keep_result(request, result_key(request, "revoked", id_text), json_get_str(rows->first, "name").data);
    struct transaction *transaction = transaction_begin(request->auth->store);
    grants_revoke(transaction, id);
    transaction_commit(transaction, request->arena, on_revoked, request);
}

static void on_signed_out(void *request, int64_t result)
{
    if (!oauth_check_written(request, result))
        return;
    oauth_set_cookie(request, SESSION_COOKIE, "");
    oauth_redirect_to_path(request, "/account?signed-out");
}

static void sign_out(struct oauth_request *request)
{
    struct transaction *transaction = transaction_begin(request->auth->store);
    sign_ins_forget_account(transaction, request);
    grants_revoke(transaction, json_get_int(request->grant, "id"));
    transaction_commit(transaction, request->arena, on_signed_out, request);
}

struct forge_wait {
    struct oauth_request *request;
    struct timer timer;
    bool over;
};

/* Whatever the forge says, or if it says nothing, the person can still see and revoke what they have handed out. */
static void on_account_status(void *context, enum account_status status, const char *forge_token)
{
    (void)forge_token;
    struct forge_wait *wait = context;
    struct oauth_request *request = wait->request;
    if (wait->over)
        return;
    wait->over = true;
    if (!oauth_check_config(request))
        return;
    if (status == ACCOUNT_SIGNED_OUT && !request->form)
        page_welcome(request);
    else if (status == ACCOUNT_OK && request->form)
        create_token(request);
    else
        show_account(request, status, NULL);
}

static void on_forge_silent(void *wait)
{
    on_account_status(wait, ACCOUNT_UNKNOWN, NULL);
}

static void free_timer(void *timer)
{
    timer_free(timer);
}

static void check_account(struct oauth_request *request)
{
    struct forge_wait *wait = ARENA_MAKE(request->arena, struct forge_wait, request);
    arena_on_free(request->arena, free_timer, &wait->timer);
    timer_start(&wait->timer, FORGE_WAIT_MS, on_forge_silent, wait);
    account_check(request->auth, request->arena, request->grant, on_account_status, wait);
}

/* The person's grant that a parameter of the query names by its id, or NULL. */
static const struct json *queried_grant(const struct oauth_request *request, const char *parameter)
{
    int64_t id;
    return str_to_int(json_get_str(request->query, parameter), &id)
               ? json_first(grants_find_own(request->auth, request->arena, account_of(request), id))
               : NULL;
}

static void serve_session(struct oauth_request *request)
{
    struct str action = oauth_field(request, "action");
    const struct json *token = queried_grant(request, "token");
    const struct ttl_entry *revoked =
        find_result(request, result_key(request, "revoked", json_get_str(request->query, "revoked")));
    if (str_is(action, "sign-out"))
        sign_out(request);
    else if (str_is(action, "revoke"))
        revoke_grant(request);
    else if (token)
        show_token(request, token);
    else if (revoked && !queried_grant(request, "revoked"))
        page_revoked(request, str_of(revoked->value));
    else
        check_account(request);
}

void endpoint_account(struct oauth_request *request)
{
    const struct json *rows = grants_use(request->auth, request->arena, oauth_cookie(request, SESSION_COOKIE));
    if (!oauth_check_store(request, rows))
        return;
    /* A token in the cookie is no session: an app could otherwise make itself a wider token. */
    request->grant = str_is(json_get_str(rows->first, "kind"), GRANT_SESSION) ? rows->first : NULL;
    if (request->grant) {
        if ((!request->form || oauth_check_csrf(request, SESSION_COOKIE)) && oauth_check_request_rate(request))
            serve_session(request);
    } else if (!request->form) {
        page_welcome(request);
    } else if (str_is(oauth_field(request, "action"), "sign-out")) {
        oauth_redirect_to_path(request, "/account?signed-out");
    } else {
        oauth_fail(request, HTTP_STATUS_FORBIDDEN, "session_expired",
                   "Your session has ended, so nothing was changed. Sign in again");
    }
}
