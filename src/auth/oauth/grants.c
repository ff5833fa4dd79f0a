#include "auth/oauth/grants.h"

#include "auth/oauth/key.h"
#include "auth/oauth/oauth.h"
#include "auth/oauth/syntax.h"
#include "auth/oauth/upstream.h"
#include "base/timestamp.h"
#include "crypto/crypto.h"

enum { IDLE_APP_SECONDS = 30 * DAY_SECONDS };
/* How long after a refresh its tokens are given again: for the token that it replaced, and for the one that it issued.
 */
enum { REPEAT_FOR_PREVIOUS_SECONDS = MINUTE, REPEAT_FOR_CURRENT_SECONDS = 10 };

/* ?1 is the key to find it by. A grant holds only for its forge, and an app's only for its resource. */
#define FIND_WHERE                                                                                                     \
    "SELECT grants.id, kind, name, scope, last_used, client, redirect_uri, challenge, replaces,"                       \
    " hash_expires, refresh_hash, last_response, last_refreshed,"                                                      \
    " account, user_id, login, sealed, renew_at FROM grants JOIN accounts ON accounts.id = account"                    \
    " WHERE expires > ?2 AND forge = ?3 AND (resource = ?4 OR kind = '" GRANT_TOKEN "') AND "

#define LIST_WHERE                                                                                                     \
    "SELECT id, name, scope, client, redirect_uri, created, expires, last_used FROM grants"                            \
    " WHERE account = ? AND expires > ? AND "

static struct str resource_of(const struct auth *auth, struct arena *arena)
{
    return str_of(oauth_url(arena, auth->engine, "/mcp"));
}

static struct json *find(struct auth *auth, struct arena *arena, const char *sql, struct str key)
{
    return store_query(auth->store, arena, sql,
                       SQL_VALUES(SQL_TEXT(key), SQL_INT(timestamp_now()),
                                  SQL_TEXT(upstream_identity(arena, auth->engine)),
                                  SQL_TEXT(resource_of(auth, arena))));
}

static void drop_oldest_grants(struct transaction *transaction, int64_t account, const char *kind)
{
    transaction_add(transaction,
                    "DELETE FROM grants WHERE id IN (SELECT id FROM grants WHERE account = ? AND kind = ?"
                    " ORDER BY coalesce(last_used, created) DESC, id DESC LIMIT -1 OFFSET ?)",
                    SQL_VALUES(SQL_INT(account), SQL_TEXT(str_of(kind)), SQL_INT(MAX_GRANTS_OF_A_KIND)));
}

/* Nobody's forge tokens are kept once nothing needs them. */
static void drop_idle_accounts(struct transaction *transaction)
{
    transaction_add(
        transaction,
        "DELETE FROM accounts WHERE NOT EXISTS (SELECT 1 FROM grants WHERE account = accounts.id AND expires > ?1)"
        " AND NOT EXISTS (SELECT 1 FROM sign_ins WHERE account = accounts.id AND expires > ?1 AND NOT confirmed)",
        SQL_VALUES(SQL_INT(timestamp_now())));
}

void grants_add(struct transaction *transaction, const struct auth *auth, struct arena *arena,
                const struct grant_spec *spec, const char *secret)
{
    int64_t now = timestamp_now();
    struct str hash = token_hash(arena, str_of(secret));
    transaction_add(transaction, "DELETE FROM grants WHERE expires <= ?", SQL_VALUES(SQL_INT(now)));
    transaction_add(
        transaction,
        "INSERT INTO grants (account, kind, name, scope, resource, created, expires, client, redirect_uri, challenge,"
        " code_hash, hash, hash_expires, replaces) SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10,"
        " iif(?2 = '" GRANT_CODE "', ?11, NULL), iif(?2 = '" GRANT_CODE "', NULL, ?11), ?7, ?12"
        " WHERE ?2 != '" GRANT_TOKEN "' OR (SELECT count(*) FROM grants WHERE account = ?1 AND kind = ?2) < ?13"
        " ON CONFLICT DO NOTHING",
        SQL_VALUES(SQL_INT(spec->account), SQL_TEXT(str_of(spec->kind)), SQL_TEXT(spec->name),
                   SQL_TEXT(str_of(tier_names[spec->scope])), SQL_TEXT(resource_of(auth, arena)), SQL_INT(now),
                   SQL_INT(now + spec->seconds), SQL_TEXT(spec->client), SQL_TEXT(spec->redirect_uri),
                   SQL_TEXT(spec->challenge), SQL_TEXT(hash), SQL_INT(spec->replaces), SQL_INT(MAX_GRANTS_OF_A_KIND)));
    drop_oldest_grants(transaction, spec->account, spec->kind);
    drop_idle_accounts(transaction);
    transaction_add(transaction, "SELECT id FROM grants WHERE hash = ?1 OR code_hash = ?1", SQL_VALUES(SQL_TEXT(hash)));
}

struct json *grants_find(struct auth *auth, struct arena *arena, struct str id)
{
    return find(auth, arena, FIND_WHERE "grants.id = ?1", id);
}

struct json *grants_use(struct auth *auth, struct arena *arena, struct str secret)
{
    struct json *rows = find(
        auth, arena, FIND_WHERE "(hash = ?1 AND hash_expires > ?2 OR previous_hash = ?1 AND previous_expires > ?2)",
        token_hash(arena, secret));
    if (json_first(rows))
        auth_record_use(auth, arena, "UPDATE grants SET last_used = ? WHERE id = ?", rows->first);
    return rows;
}

struct json *grants_find_code(struct auth *auth, struct arena *arena, struct str code)
{
    return find(auth, arena, FIND_WHERE "code_hash = ?1", token_hash(arena, code));
}

/* All refresh tokens of a grant begin alike, so any old one is known for what it is without being stored. */
static struct str family_of(struct str refresh)
{
    return str_cut(&refresh, '.');
}

struct json *grants_find_refresh(struct auth *auth, struct arena *arena, struct str token)
{
    return find(auth, arena, FIND_WHERE "family_hash = ?1", token_hash(arena, family_of(token)));
}

/* A stored response can be read only with both the key file and one of the grant's refresh tokens. */
static struct aead_key response_key(const struct auth *auth, struct arena *arena, struct str refresh)
{
    struct buf *secrets = arena_buf(arena);
    buf_add(secrets, (struct str){(const char *)auth->key.bytes, sizeof auth->key.bytes});
    buf_add(secrets, family_of(refresh));
    struct aead_key key;
    crypto_sha256(buf_str(secrets), key.bytes);
    return key;
}

static struct str encrypt_response(const struct auth *auth, struct arena *arena, struct str refresh,
                                   const struct app_tokens *tokens)
{
    struct aead_key key = response_key(auth, arena, refresh);
    const char *plain = arena_printf(arena, "%s %s %.*s", tokens->access, tokens->refresh, STR_ARG(refresh));
    return key_encrypt(arena, &key, STR(""), str_of(plain));
}

bool grants_repeat_tokens(const struct auth *auth, struct arena *arena, const struct json *grant, struct str refresh,
                          struct app_tokens *tokens)
{
    struct aead_key key = response_key(auth, arena, refresh);
    struct str plain;
    if (!key_decrypt(arena, &key, STR(""), json_get_str(grant, "last_response"), &plain))
        return false;
    struct str access = str_cut(&plain, ' '), current = str_cut(&plain, ' '), previous = plain;
    *tokens = (struct app_tokens){arena_cstr(arena, access), arena_cstr(arena, current)};
    int64_t now = timestamp_now(), age = now - json_get_int(grant, "last_refreshed");
    if (crypto_secrets_equal(refresh, current))
        return age < REPEAT_FOR_CURRENT_SECONDS && json_get_int(grant, "hash_expires") > now;
    return age < REPEAT_FOR_PREVIOUS_SECONDS && crypto_secrets_equal(refresh, previous);
}

/* Makes room for the app that a code is about to become. */
static void revoke_replaced(struct transaction *transaction, struct auth *auth, struct arena *arena,
                            const struct json *code)
{
    json_each (app, json_get_int(code, "replaces") ? grants_of_same_app(auth, arena, code) : NULL)
        transaction_add(transaction,
                        "DELETE FROM grants WHERE id = ? AND (SELECT kind FROM grants WHERE id = ?) = '" GRANT_CODE "'",
                        SQL_VALUES(SQL_INT(json_get_int(app, "id")), SQL_INT(json_get_int(code, "id"))));
}

void grants_rotate(struct transaction *transaction, struct auth *auth, struct arena *arena, const struct json *grant,
                   struct str refresh, struct app_tokens *tokens)
{
    int64_t now = timestamp_now();
    bool is_code = refresh.len == 0;
    struct str family = is_code ? str_of(token_generate(arena, REFRESH_PREFIX)) : family_of(refresh);
    *tokens = (struct app_tokens){token_generate(arena, ACCESS_PREFIX),
                                  token_generate(arena, arena_printf(arena, "%.*s.", STR_ARG(family)))};
    if (is_code)
        revoke_replaced(transaction, auth, arena, grant);
    /* The previous access token runs out its time, for the requests that are on their way. */
    transaction_add(
        transaction,
        "UPDATE grants SET kind = '" GRANT_APP "', previous_hash = hash, previous_expires = hash_expires, hash = ?,"
        " hash_expires = ?, family_hash = ?, refresh_hash = ?, expires = ?, last_response = ?,"
        " last_refreshed = ? WHERE id = ? AND refresh_hash IS ? RETURNING id",
        SQL_VALUES(SQL_TEXT(token_hash(arena, str_of(tokens->access))),
                   SQL_INT(now + oauth_settings(auth->engine)->access_token_seconds),
                   SQL_TEXT(token_hash(arena, family)), SQL_TEXT(token_hash(arena, str_of(tokens->refresh))),
                   SQL_INT(now + IDLE_APP_SECONDS),
                   is_code ? SQL_NULL : SQL_TEXT(encrypt_response(auth, arena, refresh, tokens)), SQL_INT(now),
                   SQL_INT(json_get_int(grant, "id")), is_code ? SQL_NULL : SQL_TEXT(token_hash(arena, refresh))));
    if (is_code)
        drop_oldest_grants(transaction, json_get_int(grant, "account"), GRANT_APP);
}

struct json *grants_list(struct auth *auth, struct arena *arena, int64_t account, const char *kind)
{
    return store_query(auth->store, arena, LIST_WHERE "kind = ? ORDER BY id DESC",
                       SQL_VALUES(SQL_INT(account), SQL_INT(timestamp_now()), SQL_TEXT(str_of(kind))));
}

struct json *grants_find_own(struct auth *auth, struct arena *arena, int64_t account, int64_t id)
{
    return store_query(auth->store, arena, LIST_WHERE "id = ? AND kind IN ('" GRANT_APP "', '" GRANT_TOKEN "')",
                       SQL_VALUES(SQL_INT(account), SQL_INT(timestamp_now()), SQL_INT(id)));
}

static bool is_same_app(struct arena *arena, const struct json *a, const struct json *b)
{
    return str_equal(json_get_str(a, "client"), json_get_str(b, "client")) ||
           (str_equal(json_get_str(a, "name"), json_get_str(b, "name")) &&
            redirects_share_host(arena, json_get_str(a, "redirect_uri"), json_get_str(b, "redirect_uri")));
}

struct json *grants_of_same_app(struct auth *auth, struct arena *arena, const struct json *row)
{
    const struct json *apps = grants_list(auth, arena, json_get_int(row, "account"), GRANT_APP);
    struct json *same = apps ? json_new(arena, JSON_ARRAY) : NULL;
    json_each (app, apps)
        if (is_same_app(arena, app, row))
            json_append(same, json_copy(arena, app));
    return same;
}

void grants_revoke(struct transaction *transaction, int64_t id)
{
    transaction_add(transaction, "DELETE FROM grants WHERE id = ?", SQL_VALUES(SQL_INT(id)));
    drop_idle_accounts(transaction);
}

enum tier grant_tier(const struct json *grant)
{
    enum tier tier = TIER_READ;
    token_scope_parse(json_get_str(grant, "scope"), &tier);
    return tier;
}

const char *grant_account_name(struct arena *arena, const struct json *grant)
{
    return arena_printf(arena, "user:%s", json_get_cstr(grant, "login"));
}
