#include "auth/oauth/accounts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "auth/oauth/account_tokens.h"
#include "base/timestamp.h"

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

void account_remember_status(struct auth *auth, struct arena *arena, int64_t account, enum account_status status)
{
    ttl_map_get(&auth->account_statuses, str_of(arena_printf(arena, "%" PRId64, account)), REMEMBERED_SECONDS)->count =
        status;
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
        account_remember_status(check->auth, &check->arena, json_get_int(check->account, "account"), status);
    detach(check);
    for (struct list *link; (link = list_shift(&check->waiters));) {
        const struct waiter *waiter = CONTAINER_OF(link, struct waiter, link);
        waiter->on_account_status(waiter->context, status,
                                  status == ACCOUNT_OK ? arena_cstr(waiter->arena, check->tokens.access) : NULL);
    }
    free_check(check);
}

/* Runs a statement, with `text` as ?3, on the account ?1 if its tokens are still ?2: a new sign-in may have replaced
 * them meanwhile. It runs in the background. Should it fail, the next check comes to the same conclusion. */
static bool change(struct account_check *check, const char *sql, struct str text)
{
    if (!check->auth->store || !account_is_latest(check->auth, &check->arena, check->account))
        return false;
    struct transaction *transaction = transaction_begin(check->auth->store);
    transaction_add(transaction, sql,
                    SQL_VALUES(SQL_INT(json_get_int(check->account, "account")),
                               SQL_TEXT(json_get_str(check->account, "sealed")), SQL_TEXT(text)));
    transaction_commit_detached(transaction);
    return true;
}

static void on_user_checked(void *context, const struct person *person);

static void on_refresh_refused(struct account_check *check, struct str error)
{
    /* Revoking is for good. A refresh token that has only expired leaves the person's own tokens for their next
     * sign-in. Any other error, such as a wrong client secret, is not the person's. */
    const char *sql = str_is(error, "invalid_grant") ? "DELETE FROM accounts WHERE id = ?1 AND sealed = ?2"
                      : str_is(error, "unauthorized_client")
                          ? "UPDATE accounts SET sealed = NULL WHERE id = ?1 AND sealed = ?2"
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
    account_replace_tokens(check->auth, check->engine, arena, check->account, &check->tokens);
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
    const struct json *account = account_latest(auth, arena, grant);
    struct forge_tokens tokens;
    if (!account_read_tokens(auth, arena, account, &tokens)) {
        on_account_status(context, ACCOUNT_SIGNED_OUT, NULL);
    } else if (known && known->count != ACCOUNT_OK) {
        on_account_status(context, (enum account_status)known->count, NULL);
    } else if (known && timestamp_now() < tokens.renew_at) {
        on_account_status(context, ACCOUNT_OK, arena_cstr(arena, tokens.access));
    } else {
        struct waiter *waiter = ARENA_MAKE(arena, struct waiter, .arena = arena, .on_account_status = on_account_status,
                                           .context = context);
        list_append(&check_for(auth, account, &tokens)->waiters, &waiter->link);
        arena_on_free(arena, stop_waiting, waiter);
    }
}

bool account_was_ok(struct auth *auth, struct arena *arena, const struct json *grant)
{
    const struct ttl_entry *known = ttl_map_find(&auth->account_statuses, json_get_str(grant, "account"));
    struct forge_tokens tokens;
    if (known)
        return known->count == ACCOUNT_OK && json_get(grant, "sealed");
    const struct json *account = account_latest(auth, arena, grant);
    if (!account_read_tokens(auth, arena, account, &tokens))
        return false;
    check_for(auth, account, &tokens);
    return true;
}

void account_checks_cancel(struct auth *auth)
{
    for (struct account_check *check; (check = auth->checks);) {
        auth->checks = check->next;
        free_check(check);
    }
}
