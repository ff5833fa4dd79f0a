/* A browser's trip to the forge and back. It is a row in the store, so it outlasts a restart.
 *
 *                       callback                continue
 *   begin --> at the forge ---> has an account ---------> confirmed: a code for the app, or a session
 *                 ^        \--> has an error
 *                 |                  | either
 *                 +-- retry, switch -+-- cancel --> back to the app, or to the account page
 *
 * The forge signs in whoever has a session there without asking, and neither Forgejo nor Gitea can be told to ask. So
 * nothing is granted before the person has seen the account's name. */
#include "auth/oauth/sign_in.h"

#include "auth/oauth/account_tokens.h"
#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/pages.h"
#include "base/log.h"
#include "base/suggest.h"
#include "base/timestamp.h"

enum { MAX_SIGN_INS = 10000, SIGN_IN_SECONDS = 15 * MINUTE, CODE_SECONDS = 2 * MINUTE, SESSION_SECONDS = HOUR };
/* A browser drops the response to the first click of a double click, so the second must work too. */
enum { SECOND_CLICK_SECONDS = 10 };

struct sign_in {
    struct oauth_request *request;
    struct str state, browser; /* our own state, which the forge hands back */
    const struct json *row;
    struct authorization app; /* its client is empty for the account page */
    struct forge_tokens tokens;
    const char *secret; /* the code or session that is being saved */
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

/* The row's key and the PKCE verifier both come from the state and the browser's cookie. So nobody can consent in their
 * own browser and have another person finish the trip, and the store holds no verifier. */
static struct str derive(const struct sign_in *sign_in, const char *purpose)
{
    struct arena *arena = sign_in->request->arena;
    return token_hash(arena, str_of(arena_printf(arena, "%s;%.*s;%.*s", purpose, STR_ARG(sign_in->state),
                                                 STR_ARG(sign_in->browser))));
}

static bool is_for_app(const struct sign_in *sign_in)
{
    return sign_in->app.client.len > 0;
}

static struct sql_value id_of(const struct sign_in *sign_in)
{
    return SQL_INT(json_get_int(sign_in->row, "id"));
}

static void go_to_forge(void *context, int64_t result)
{
    const struct sign_in *sign_in = context;
    struct oauth_request *request = sign_in->request;
    if (oauth_check_written(request, result))
        oauth_redirect(request, upstream_sign_in_url(request->arena, request->engine, sign_in->state,
                                                     derive(sign_in, "verifier")));
}

/* The page has an address of its own, so that it can be reloaded. */
static void go_to_page(void *context, int64_t result)
{
    const struct sign_in *sign_in = context;
    struct oauth_request *request = sign_in->request;
    if (oauth_check_written(request, result))
        oauth_redirect_to_path(request,
                               arena_printf(request->arena, "/oauth/continue?state=%.*s", STR_ARG(sign_in->state)));
}

static void go_back(void *context, int64_t result)
{
    (void)result; /* The way back is open even when the store cannot be written. */
    const struct sign_in *sign_in = context;
    if (is_for_app(sign_in))
        authorization_respond(sign_in->request, &sign_in->app, "error", "access_denied");
    else
        oauth_redirect_to_path(sign_in->request, "/account?cancelled");
}

void sign_in_begin(struct oauth_request *request, const struct authorization *authorization)
{
    struct arena *arena = request->arena;
    struct sign_in *sign_in =
        ARENA_MAKE(arena, struct sign_in, request, str_of(token_generate(arena, "")), oauth_browser_id(request));
    const struct authorization app = authorization ? *authorization : (struct authorization){0};
    int64_t now = timestamp_now();
    struct transaction *transaction = transaction_begin(request->auth->store);
    transaction_add(
        transaction,
        "INSERT INTO sign_ins (hash, browser_hash, expires, client, name, redirect_uri, state, challenge, scope)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SQL_VALUES(SQL_TEXT(derive(sign_in, "row")), SQL_TEXT(token_hash(arena, sign_in->browser)),
                   SQL_INT(now + SIGN_IN_SECONDS), SQL_TEXT(app.client), SQL_TEXT(app.name), SQL_TEXT(app.redirect_uri),
                   SQL_TEXT(app.state), SQL_TEXT(app.challenge), SQL_TEXT(str_of(tier_names[app.scope]))));
    transaction_add(transaction, "DELETE FROM sign_ins WHERE id <= last_insert_rowid() - ?",
                    SQL_VALUES(SQL_INT(MAX_SIGN_INS)));
    /* One that has expired is kept for a day, to lead back to its app. */
    transaction_add(transaction, "DELETE FROM sign_ins WHERE expires <= ?", SQL_VALUES(SQL_INT(now - DAY_SECONDS)));
    transaction_commit(transaction, arena, go_to_forge, sign_in);
}

void endpoint_sign_in(struct oauth_request *request)
{
    if (oauth_check_request_rate(request))
        sign_in_begin(request, NULL);
}

void sign_ins_forget_account(struct transaction *transaction, const struct oauth_request *request)
{
    transaction_add(transaction, "UPDATE sign_ins SET account = NULL WHERE browser_hash = ? AND account NOT NULL",
                    SQL_VALUES(SQL_TEXT(token_hash(request->arena, oauth_cookie(request, BROWSER_COOKIE)))));
}

static void refuse_unknown(struct oauth_request *request)
{
    oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_state",
               "This sign-in is over, or began in another browser. Start it again");
}

/* The sign-in that the query names, whether or not it has expired. NULL after answering. */
static struct sign_in *find_sign_in(struct oauth_request *request)
{
    struct sign_in *sign_in = ARENA_MAKE(request->arena, struct sign_in, request, json_get_str(request->query, "state"),
                                         oauth_cookie(request, BROWSER_COOKIE));
    struct str hash = derive(sign_in, "row");
    const struct json *rows = store_query(request->auth->store, request->arena, "SELECT * FROM sign_ins WHERE hash = ?",
                                          SQL_VALUES(SQL_TEXT(hash)));
    const struct json *row = sign_in->row = json_first(rows);
    if (!row && oauth_check_store(request, rows))
        refuse_unknown(request);
    if (!row || !oauth_check_key_rate(request, arena_cstr(request->arena, hash)))
        return NULL;
    sign_in->app = (struct authorization){json_get_str(row, "client"),       json_get_str(row, "name"),
                                          json_get_str(row, "redirect_uri"), json_get_str(row, "state"),
                                          json_get_str(row, "challenge"),    grant_tier(row)};
    return sign_in;
}

static bool has_expired(const struct sign_in *sign_in)
{
    return json_get_int(sign_in->row, "expires") <= timestamp_now();
}

/* Puts the sign-in back to where it was at the forge, and lets it last for `seconds` more. */
static void reset(struct sign_in *sign_in, int64_t seconds, store_handler *on_done)
{
    struct transaction *transaction = transaction_begin(sign_in->request->auth->store);
    transaction_add(transaction, "UPDATE sign_ins SET account = NULL, error = NULL, expires = ? WHERE id = ?",
                    SQL_VALUES(SQL_INT(timestamp_now() + seconds), id_of(sign_in)));
    transaction_commit(transaction, sign_in->request->arena, on_done, sign_in);
}

/* Ends the browser's session and takes the account out of its other sign-ins, unless they are this user's. */
static void forget_other_people(struct transaction *transaction, const struct sign_in *sign_in, int64_t user_id)
{
    const struct oauth_request *request = sign_in->request;
    const struct sql_value *values =
        SQL_VALUES(SQL_INT(user_id), SQL_TEXT(token_hash(request->arena, oauth_cookie(request, SESSION_COOKIE))),
                   SQL_TEXT(token_hash(request->arena, sign_in->browser)));
    transaction_add(transaction,
                    "DELETE FROM grants WHERE hash = ?2 AND kind = '" GRANT_SESSION "'"
                    " AND (SELECT user_id FROM accounts WHERE id = account) != ?1",
                    values);
    transaction_add(transaction,
                    "UPDATE sign_ins SET account = NULL WHERE browser_hash = ?3"
                    " AND (SELECT user_id FROM accounts WHERE id = account) != ?1",
                    values);
}

/* `person` is NULL when the forge did not get as far as looking at one. */
static void fail(struct sign_in *sign_in, const struct person *person, const struct oauth_error *refusal)
{
    struct transaction *transaction = transaction_begin(sign_in->request->auth->store);
    if (person && person->status != ACCOUNT_UNKNOWN)
        forget_other_people(transaction, sign_in, person->id);
    transaction_add(transaction,
                    "UPDATE sign_ins SET login = ?, error = ?, error_description = ? WHERE id = ? AND account IS NULL",
                    SQL_VALUES(person && person->login ? SQL_TEXT(str_of(person->login)) : SQL_NULL,
                               SQL_TEXT(str_of(refusal->code)), SQL_TEXT(str_of(refusal->message)), id_of(sign_in)));
    transaction_commit(transaction, sign_in->request->arena, go_to_page, sign_in);
}

static void on_account_saved(void *context, int64_t account)
{
    const struct sign_in *sign_in = context;
    const struct oauth_request *request = sign_in->request;
    if (account > 0 && request->engine == request->auth->engine)
        account_remember_status(request->auth, request->arena, account, ACCOUNT_OK);
    go_to_page(context, account);
}

static void on_user_checked(void *context, const struct person *person)
{
    struct sign_in *sign_in = context;
    struct oauth_request *request = sign_in->request;
    if (!oauth_check_config(request))
        return;
    if (person->status != ACCOUNT_OK) {
        log_info("refused the sign-in of %s: %s", person->login ? person->login : "an account",
                 account_refusal(person->status)->code);
        fail(sign_in, person, account_refusal(person->status));
        return;
    }
    struct transaction *transaction = transaction_begin(request->auth->store);
    forget_other_people(transaction, sign_in, person->id);
    account_save(transaction, request->auth, request->arena, person, &sign_in->tokens);
    transaction_add(transaction,
                    "UPDATE sign_ins SET login = ?, error = NULL,"
                    " account = (SELECT id FROM accounts WHERE forge = ? AND user_id = ?) WHERE id = ?",
                    SQL_VALUES(SQL_TEXT(str_of(person->login)),
                               SQL_TEXT(upstream_identity(request->arena, request->engine)), SQL_INT(person->id),
                               id_of(sign_in)));
    transaction_commit(transaction, request->arena, on_account_saved, sign_in);
}

static void on_tokens(void *context, const struct json_response *response)
{
    struct sign_in *sign_in = context;
    struct oauth_request *request = sign_in->request;
    if (upstream_read_tokens(request->arena, response, &sign_in->tokens)) {
        account_adopt_tokens(request->auth, request->engine, request->arena, &sign_in->tokens);
        upstream_check_user(request->arena, request->engine, sign_in->tokens.access, on_user_checked, sign_in);
    } else if (oauth_check_config(request)) {
        fail(sign_in, NULL, account_refusal(ACCOUNT_UNKNOWN));
    }
}

void endpoint_callback(struct oauth_request *request)
{
    struct sign_in *sign_in = find_sign_in(request);
    if (!sign_in)
        return;
    struct str code = json_get_str(request->query, "code"), error = json_get_str(request->query, "error");
    struct str cause = json_get_str(request->query, "error_description");
    if (json_get_int(sign_in->row, "confirmed"))
        refuse_unknown(request);
    else if (has_expired(sign_in))
        go_to_page(sign_in, 0);
    else if (code.len > 0)
        upstream_request_tokens(request->arena, request->engine, code, derive(sign_in, "verifier"), on_tokens, sign_in);
    else if (str_is(error, "access_denied"))
        reset(sign_in, 0, go_back);
    else
        fail(sign_in, NULL,
             &(struct oauth_error){.code = "forge_error",
                                   .message = arena_printf(request->arena, "The forge did not sign you in. It said %s",
                                                           quoted(request->arena, cause.len > 0 ? cause : error))});
}

static void on_granted(void *context, int64_t result)
{
    const struct sign_in *sign_in = context;
    struct oauth_request *request = sign_in->request;
    if (!oauth_check_written(request, result))
        return;
    log_info("%s signed in for %s", json_get_cstr(sign_in->row, "login"),
             is_for_app(sign_in) ? quoted(request->arena, sign_in->app.name) : "the account page");
    if (is_for_app(sign_in)) {
        authorization_respond(request, &sign_in->app, "code", sign_in->secret);
    } else {
        oauth_set_cookie(request, SESSION_COOKIE, sign_in->secret);
        oauth_redirect_to_path(request, "/account");
    }
}

static void confirm(struct sign_in *sign_in)
{
    struct oauth_request *request = sign_in->request;
    const struct authorization *app = &sign_in->app;
    const struct grant_spec spec = {.account = json_get_int(sign_in->row, "account"),
                                    .kind = is_for_app(sign_in) ? GRANT_CODE : GRANT_SESSION,
                                    .name = app->name,
                                    .scope = app->scope,
                                    .seconds = is_for_app(sign_in) ? CODE_SECONDS : SESSION_SECONDS,
                                    .client = app->client,
                                    .redirect_uri = app->redirect_uri,
                                    .challenge = app->challenge,
                                    .replaces = oauth_field(request, "replace").len > 0};
    sign_in->secret = token_generate(request->arena, "");
    struct transaction *transaction = transaction_begin(request->auth->store);
    transaction_add(transaction, "UPDATE sign_ins SET confirmed = 1, expires = min(expires, ?) WHERE id = ?",
                    SQL_VALUES(SQL_INT(timestamp_now() + SECOND_CLICK_SECONDS), id_of(sign_in)));
    grants_add(transaction, request->auth, request->arena, &spec, sign_in->secret);
    transaction_commit(transaction, request->arena, on_granted, sign_in);
}

static void show(const struct sign_in *sign_in)
{
    struct oauth_request *request = sign_in->request;
    const struct json *row = sign_in->row;
    const struct authorization *app = is_for_app(sign_in) ? &sign_in->app : NULL;
    if (has_expired(sign_in)) {
        page_sign_in_expired(request, app);
    } else if (json_get(row, "account")) {
        const struct json *earlier = app ? grants_of_same_app(request->auth, request->arena, row) : NULL;
        if (!app || oauth_check_store(request, earlier))
            page_confirm_account(request, app, json_get_cstr(row, "login"), earlier);
    } else if (json_get(row, "error")) {
        page_sign_in_failed(request, app, json_get_cstr(row, "login"), json_get_cstr(row, "error"),
                            json_get_cstr(row, "error_description"));
    } else {
        page_switch_account(request, app, json_get_cstr(row, "login"));
    }
}

void endpoint_continue(struct oauth_request *request)
{
    if (request->form && !oauth_check_csrf(request, BROWSER_COOKIE))
        return;
    struct sign_in *sign_in = find_sign_in(request);
    if (!sign_in)
        return;
    struct str decision = oauth_field(request, "decision");
    /* A page that names another account than the row does is out of date. */
    bool can_confirm = !has_expired(sign_in) && json_get(sign_in->row, "account") &&
                       str_equal(oauth_field(request, "login"), json_get_str(sign_in->row, "login"));
    if (str_is(decision, "continue") && can_confirm)
        confirm(sign_in);
    else if (json_get_int(sign_in->row, "confirmed"))
        refuse_unknown(request);
    else if (str_is(decision, "cancel"))
        reset(sign_in, 0, go_back);
    else if (str_is(decision, "switch") && !has_expired(sign_in))
        reset(sign_in, SIGN_IN_SECONDS, go_to_page);
    else if (str_is(decision, "retry") && !has_expired(sign_in))
        reset(sign_in, SIGN_IN_SECONDS, go_to_forge);
    else
        show(sign_in);
}
