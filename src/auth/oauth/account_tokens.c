#include "auth/oauth/account_tokens.h"

#include <inttypes.h>
#include <stdlib.h>

#include "auth/oauth/key.h"
#include "auth/oauth/syntax.h"
#include "base/log.h"

#define FIND_ACCOUNT_WHERE "SELECT id AS account, user_id, login, sealed, renew_at FROM accounts WHERE "

/* Tokens that stand in for those in the store, so that no call waits for a write. */
struct unsaved_tokens {
    struct unsaved_tokens *next;
    struct arena arena;
    struct auth *auth;
    struct str replaced, sealed;
    int64_t renew_at;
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
    const char *plain = arena_printf(arena, "%.*s %.*s", STR_ARG(tokens->access), STR_ARG(tokens->refresh));
    return key_encrypt(arena, &auth->key, label, str_of(plain));
}

/* The id of the person's grant at the forge, which Forgejo and Gitea put in the access token. */
static int64_t forge_grant_of(struct arena *arena, const struct forge_tokens *tokens)
{
    return json_get_int(jwt_claims(arena, tokens->access), "gnt");
}

bool account_read_tokens(const struct auth *auth, struct arena *arena, const struct json *account,
                         struct forge_tokens *tokens)
{
    if (!json_get(account, "sealed"))
        return false;
    if (!key_decrypt(arena, &auth->key, label_of(arena, auth->engine, json_get_int(account, "user_id")),
                     json_get_str(account, "sealed"), &tokens->refresh)) {
        log_warn("the key file does not fit the tokens of %s, who must sign in again", json_get_cstr(account, "login"));
        return false;
    }
    tokens->access = str_cut(&tokens->refresh, ' ');
    tokens->renew_at = json_get_int(account, "renew_at");
    return true;
}

static void apply(struct arena *arena, struct json *account, const struct unsaved_tokens *unsaved)
{
    json_set(account, "sealed", json_new_str(arena, unsaved->sealed));
    json_set(account, "renew_at", json_new_int(arena, unsaved->renew_at));
}

struct json *account_latest(const struct auth *auth, struct arena *arena, const struct json *row)
{
    struct json *account = json_copy(arena, row);
    for (const struct unsaved_tokens *unsaved = auth->unsaved; unsaved; unsaved = unsaved->next)
        if (str_equal(unsaved->replaced, json_get_str(account, "sealed")))
            apply(arena, account, unsaved);
    return account;
}

bool account_is_latest(const struct auth *auth, struct arena *arena, const struct json *account)
{
    const struct json *row = json_first(store_query(auth->store, arena, FIND_ACCOUNT_WHERE "id = ?",
                                                    SQL_VALUES(SQL_INT(json_get_int(account, "account")))));
    return row && str_equal(json_get_str(account_latest(auth, arena, row), "sealed"), json_get_str(account, "sealed"));
}

/* The pointer that leads to `unsaved`, or for NULL the one at the end of the list. */
static struct unsaved_tokens **link_to(struct auth *auth, const struct unsaved_tokens *unsaved)
{
    struct unsaved_tokens **link = &auth->unsaved;
    while (*link != unsaved)
        link = &(*link)->next;
    return link;
}

static void discard(struct unsaved_tokens **link)
{
    struct unsaved_tokens *unsaved = *link;
    *link = unsaved->next;
    arena_free(&unsaved->arena);
    free(unsaved);
}

/* Tokens that could not be saved, as on a full disk, serve for as long as the process runs. */
static void on_saved(void *context, int64_t account)
{
    const struct unsaved_tokens *unsaved = context;
    if (account > 0)
        discard(link_to(unsaved->auth, unsaved));
}

void account_replace_tokens(struct auth *auth, const struct engine *engine, struct arena *arena, struct json *account,
                            const struct forge_tokens *tokens)
{
    /* A reload may have turned to a kind of authentication that has no store. */
    if (!auth->store)
        return;
    struct unsaved_tokens *unsaved = *link_to(auth, NULL) = NEW(struct unsaved_tokens);
    unsaved->auth = auth;
    unsaved->replaced = arena_str(&unsaved->arena, json_get_str(account, "sealed"));
    unsaved->sealed = seal(auth, &unsaved->arena, label_of(arena, engine, json_get_int(account, "user_id")), tokens);
    unsaved->renew_at = tokens->renew_at;
    apply(arena, account, unsaved);

    struct transaction *transaction = transaction_begin(auth->store);
    transaction_add(transaction,
                    "UPDATE accounts SET sealed = ?, renew_at = ? WHERE id = ? AND sealed = ? RETURNING id",
                    SQL_VALUES(SQL_TEXT(unsaved->sealed), SQL_INT(unsaved->renew_at),
                               SQL_INT(json_get_int(account, "account")), SQL_TEXT(unsaved->replaced)));
    transaction_wait_indefinitely(transaction);
    transaction_commit(transaction, &unsaved->arena, on_saved, unsaved);
}

void account_adopt_tokens(struct auth *auth, const struct engine *engine, struct arena *arena,
                          const struct forge_tokens *tokens)
{
    int64_t forge_grant = forge_grant_of(arena, tokens);
    if (!auth->store || forge_grant == 0)
        return;
    const struct json *row = json_first(
        store_query(auth->store, arena, FIND_ACCOUNT_WHERE "forge_grant = ? AND forge = ? AND sealed NOT NULL",
                    SQL_VALUES(SQL_INT(forge_grant), SQL_TEXT(upstream_identity(arena, engine)))));
    if (row)
        account_replace_tokens(auth, engine, arena, account_latest(auth, arena, row), tokens);
}

void account_save(struct transaction *transaction, const struct auth *auth, struct arena *arena,
                  const struct person *person, const struct forge_tokens *tokens)
{
    const struct sql_value *values = SQL_VALUES(
        SQL_TEXT(upstream_identity(arena, auth->engine)), SQL_INT(person->id), SQL_INT(forge_grant_of(arena, tokens)),
        SQL_TEXT(str_of(person->login)), SQL_TEXT(seal(auth, arena, label_of(arena, auth->engine, person->id), tokens)),
        SQL_INT(tokens->renew_at));
    /* Another grant at the forge means that the last was revoked, and what depended on it must not come back. */
    transaction_add(transaction, "DELETE FROM accounts WHERE forge = ? AND user_id = ? AND forge_grant != ?", values);
    transaction_add(
        transaction,
        "INSERT INTO accounts (forge, user_id, forge_grant, login, sealed, renew_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        " ON CONFLICT (forge, user_id) DO UPDATE SET login = ?4, sealed = ?5, renew_at = ?6 RETURNING id",
        values);
}

void account_tokens_free(struct auth *auth)
{
    while (auth->unsaved)
        discard(&auth->unsaved);
}
