#include "auth/oauth/accounts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "auth/oauth/syntax.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "crypto/crypto.h"

enum { REMEMBERED_SECONDS = 60 };

/* It outlives those who wait for it, since a refresh token that the forge has replaced must be saved. */
struct account_check {
    struct account_check *next;
    struct arena arena;
    struct auth *auth;
    struct engine *engine;
    struct json *account; /* its columns of a grant's row */
    struct forge_tokens tokens;
    bool refreshed;
    struct list waiters;
};

struct waiter {
    struct list link;
    struct arena *arena;
    account_handler *on_account_status;
    void *context;
};

/* Ties encrypted tokens to their owner. */
static struct str label_of(struct arena *arena, const struct engine *engine, int64_t user_id)
{
    return str_of(arena_printf(arena, "%s %" PRId64, upstream_identity(arena, engine).data, user_id));
}

/* Empty on failure, which later reads as signed out. */
static struct str seal(const struct auth *auth, struct arena *arena, struct str label,
                       const struct forge_tokens *tokens)
{
    struct buf *sealed = arena_buf(arena), *text = arena_buf(arena);
    const char *plain = arena_printf(arena, "%.*s %.*s", STR_ARG(tokens->access), STR_ARG(tokens->refresh));
    if (aead_encrypt(&auth->key, label, str_of(plain), sealed))
        base64_encode(text, buf_str(sealed));
    return buf_str(text);
}

static bool unseal(const struct auth *auth, struct arena *arena, const struct json *account,
                   struct forge_tokens *tokens)
{
    struct buf *sealed = arena_buf(arena), *plain = arena_buf(arena);
    if (!json_get(account, "sealed"))
        return false;
    if (!base64_decode(sealed, json_get_str(account, "sealed")) ||
        !aead_decrypt(&auth->key, label_of(arena, auth->engine, json_get_int(account, "user_id")), buf_str(sealed),
                      plain)) {
        log_warn("the key file does not fit the tokens of %s, who must sign in again", json_get_cstr(account, "login"));
        return false;
    }
    tokens->refresh = buf_str(plain);
    tokens->access = str_cut(&tokens->refresh, ' ');
    tokens->renew_at = json_get_int(account, "renew_at");
    return true;
}

static void remember(struct auth *auth, struct str account, enum account_status status)
{
    ttl_map_get(&auth->account_statuses, account, REMEMBERED_SECONDS)->count = status;
}

int64_t account_sign_in(struct auth *auth, struct arena *arena, const struct person *person,
                        const struct forge_tokens *tokens)
{
    const struct sql_value *values = SQL_VALUES(
        SQL_TEXT(upstream_identity(arena, auth->engine)), SQL_INT(person->id),
        SQL_INT(json_get_int(jwt_claims(arena, tokens->access), "gnt")), SQL_TEXT(str_of(person->login)),
        SQL_TEXT(seal(auth, arena, label_of(arena, auth->engine, person->id), tokens)), SQL_INT(tokens->renew_at));
    /* Another grant at the forge means that the last was revoked, and what hung on it must not come back. */
    if (!store_query(auth->store, arena, "DELETE FROM accounts WHERE forge = ? AND user_id = ? AND forge_grant != ?",
                     values))
        return 0;
    const struct json *row = json_first(store_query(
        auth->store, arena,
        "INSERT INTO accounts (forge, user_id, forge_grant, login, sealed, renew_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        " ON CONFLICT (forge, user_id) DO UPDATE SET login = ?4, sealed = ?5, renew_at = ?6 RETURNING id",
        values));
    if (row)
        remember(auth, json_get_str(row, "id"), ACCOUNT_OK);
    return json_get_int(row, "id");
}

static void detach(struct account_check *check)
{
    struct account_check **link = &check->auth->checks;
    while (*link != check)
        link = &(*link)->next;
    *link = check->next;
}

static void free_check(struct account_check *check)
{
    arena_free(&check->arena);
    free(check);
}

static void finish(struct account_check *check, enum account_status status)
{
    /* After a reload, the connection may be another forge. */
    if (check->engine != check->auth->engine)
        status = ACCOUNT_UNKNOWN;
    if (status != ACCOUNT_UNKNOWN && status != ACCOUNT_SIGNED_OUT)
        remember(check->auth, json_get_str(check->account, "account"), status);
    detach(check);
    for (struct list *link; (link = list_shift(&check->waiters));) {
        const struct waiter *waiter = CONTAINER_OF(link, struct waiter, link);
        waiter->on_account_status(waiter->context, status,
                                  status == ACCOUNT_OK ? arena_cstr(waiter->arena, check->tokens.access) : NULL);
    }
    free_check(check);
}

/* Runs a statement on the account ?1 if its tokens are still ?2: a new sign-in may have replaced them meanwhile. */
static bool change(struct account_check *check, const char *sql, struct str text)
{
    return check->auth->store && json_first(store_query(check->auth->store, &check->arena, sql,
                                                        SQL_VALUES(SQL_INT(json_get_int(check->account, "account")),
                                                                   SQL_TEXT(json_get_str(check->account, "sealed")),
                                                                   SQL_TEXT(text), SQL_INT(check->tokens.renew_at))));
}

static void on_user_checked(void *context, const struct person *person);

static void on_refresh_refused(struct account_check *check, struct str error)
{
    /* Revoking is for good. A refresh token that has only expired leaves the person's own tokens for their next
     * sign-in. Any other error, such as a wrong client secret, is not the person's. */
    const char *sql = str_is(error, "invalid_grant") ? "DELETE FROM accounts WHERE id = ?1 AND sealed = ?2 RETURNING id"
                      : str_is(error, "unauthorized_client")
                          ? "UPDATE accounts SET sealed = NULL WHERE id = ?1 AND sealed = ?2 RETURNING id"
                          : NULL;
    finish(check, sql && change(check, sql, STR("")) ? ACCOUNT_SIGNED_OUT : ACCOUNT_UNKNOWN);
}

static void on_refreshed(void *context, const struct json_response *response)
{
    struct account_check *check = context;
    struct arena *arena = &check->arena;
    if (!upstream_read_tokens(arena, response, &check->tokens)) {
        on_refresh_refused(check, json_get_str(response->json, "error"));
        return;
    }
    struct str label = label_of(arena, check->engine, json_get_int(check->account, "user_id"));
    struct str sealed = seal(check->auth, arena, label, &check->tokens);
    if (change(check, "UPDATE accounts SET sealed = ?3, renew_at = ?4 WHERE id = ?1 AND sealed = ?2 RETURNING id",
               sealed))
        json_set(check->account, "sealed", json_new_str(arena, sealed));
    upstream_check_user(arena, check->engine, check->tokens.access, on_user_checked, check);
}

static void refresh(struct account_check *check)
{
    check->refreshed = true;
    upstream_request_tokens(&check->arena, check->engine, check->tokens.refresh, STR(""), on_refreshed, check);
}

static void on_user_checked(void *context, const struct person *person)
{
    struct account_check *check = context;
    if (person->status == ACCOUNT_SIGNED_OUT && !check->refreshed) {
        refresh(check);
        return;
    }
    if (person->login && !str_is(json_get_str(check->account, "login"), person->login))
        change(check, "UPDATE accounts SET login = ?3 WHERE id = ?1 AND sealed = ?2", str_of(person->login));
    finish(check, person->status);
}

static struct account_check *check_for(struct auth *auth, const struct json *account, const struct forge_tokens *tokens)
{
    for (struct account_check *check = auth->checks; check; check = check->next)
        if (json_get_int(check->account, "account") == json_get_int(account, "account"))
            return check;
    struct account_check *check = NEW(struct account_check);
    *check = (struct account_check){auth->checks, .auth = auth};
    check->engine = auth_hold_engine(auth, &check->arena);
    auth->checks = check;
    list_init(&check->waiters);
    check->account = json_copy(&check->arena, account);
    check->tokens =
        (struct forge_tokens){arena_str(&check->arena, tokens->access), arena_str(&check->arena, tokens->refresh)};
    if (timestamp_now() >= tokens->renew_at)
        refresh(check);
    else
        upstream_check_user(&check->arena, check->engine, check->tokens.access, on_user_checked, check);
    return check;
}

static void stop_waiting(void *waiter)
{
    list_remove(&((struct waiter *)waiter)->link);
}

void account_check(struct auth *auth, struct arena *arena, const struct json *grant, account_handler *on_account_status,
                   void *context)
{
    const struct ttl_entry *known = ttl_map_find(&auth->account_statuses, json_get_str(grant, "account"));
    struct forge_tokens tokens;
    if (!unseal(auth, arena, grant, &tokens)) {
        on_account_status(context, ACCOUNT_SIGNED_OUT, NULL);
    } else if (known && known->count != ACCOUNT_OK) {
        on_account_status(context, (enum account_status)known->count, NULL);
    } else if (known && timestamp_now() < tokens.renew_at) {
        on_account_status(context, ACCOUNT_OK, arena_cstr(arena, tokens.access));
    } else {
        struct waiter *waiter = ARENA_NEW(arena, struct waiter);
        *waiter = (struct waiter){.arena = arena, .on_account_status = on_account_status, .context = context};
        list_append(&check_for(auth, grant, &tokens)->waiters, &waiter->link);
        arena_on_free(arena, stop_waiting, waiter);
    }
}

bool account_was_ok(struct auth *auth, struct arena *arena, const struct json *grant)
{
    const struct ttl_entry *known = ttl_map_find(&auth->account_statuses, json_get_str(grant, "account"));
    struct forge_tokens tokens;
    if (known)
        return known->count == ACCOUNT_OK && json_get(grant, "sealed");
    if (!unseal(auth, arena, grant, &tokens))
        return false;
    check_for(auth, grant, &tokens);
    return true;
}

void account_checks_cancel(struct auth *auth)
{
    for (struct account_check *check; (check = auth->checks);) {
        auth->checks = check->next;
        free_check(check);
    }
}
