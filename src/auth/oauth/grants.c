#include "auth/oauth/grants.h"

#include "auth/oauth/oauth.h"
#include "auth/oauth/upstream.h"
#include "base/timestamp.h"

enum { IDLE_APP_SECONDS = 30 * DAY_SECONDS };

/* ?1 is the key to find it by. A grant holds only for its forge, and an app's only for its resource. */
#define FIND_WHERE                                                                                                     \
    "SELECT grants.id, kind, scope, last_used, client, redirect_uri, challenge, refresh_hash,"                         \
    " account, user_id, login, sealed, renew_at FROM grants JOIN accounts ON accounts.id = account"                    \
    " WHERE expires > ?2 AND forge = ?3 AND (resource = ?4 OR kind = '" GRANT_TOKEN "') AND "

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

static void trim(struct auth *auth, struct arena *arena, int64_t account, const char *kind)
{
    store_query(auth->store, arena,
                "DELETE FROM grants WHERE id IN (SELECT id FROM grants WHERE account = ? AND kind = ?"
                " ORDER BY coalesce(last_used, created) DESC, id DESC LIMIT -1 OFFSET ?)",
                SQL_VALUES(SQL_INT(account), SQL_TEXT(str_of(kind)), SQL_INT(MAX_GRANTS_OF_A_KIND)));
}

/* Nobody's forge tokens are kept once nothing needs them. */
static void drop_idle_accounts(struct auth *auth, struct arena *arena)
{
    store_query(
        auth->store, arena,
        "DELETE FROM accounts WHERE NOT EXISTS (SELECT 1 FROM grants WHERE account = accounts.id AND expires > ?)",
        SQL_VALUES(SQL_INT(timestamp_now())));
}

struct json *grants_add(struct auth *auth, struct arena *arena, const struct grant_spec *spec, const char *secret)
{
    int64_t now = timestamp_now();
    store_query(auth->store, arena, "DELETE FROM grants WHERE expires <= ?", SQL_VALUES(SQL_INT(now)));
    struct json *rows = store_query(
        auth->store, arena,
        "INSERT INTO grants (account, kind, name, scope, resource, created, expires, client, redirect_uri, challenge,"
        " code_hash, hash, hash_expires) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10,"
        " iif(?2 = '" GRANT_CODE "', ?11, NULL), iif(?2 = '" GRANT_CODE "', NULL, ?11), ?7)"
        " ON CONFLICT DO NOTHING RETURNING id",
        SQL_VALUES(SQL_INT(spec->account), SQL_TEXT(str_of(spec->kind)), SQL_TEXT(spec->name),
                   SQL_TEXT(str_of(tier_names[spec->scope])), SQL_TEXT(resource_of(auth, arena)), SQL_INT(now),
                   SQL_INT(now + spec->seconds), SQL_TEXT(spec->client), SQL_TEXT(spec->redirect_uri),
                   SQL_TEXT(spec->challenge), SQL_TEXT(token_hash(arena, str_of(secret)))));
    trim(auth, arena, spec->account, spec->kind);
    drop_idle_accounts(auth, arena);
    return rows;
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
    const struct json *row = json_first(rows);
    int64_t now = timestamp_now();
    if (row && now - json_get_int(row, "last_used") >= LAST_USE_PRECISION_SECONDS)
        store_query(auth->store, arena, "UPDATE grants SET last_used = ? WHERE id = ?",
                    SQL_VALUES(SQL_INT(now), SQL_INT(json_get_int(row, "id"))));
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

struct json *grants_rotate(struct auth *auth, struct arena *arena, const struct json *grant, struct str refresh,
                           struct app_tokens *tokens)
{
    int64_t now = timestamp_now();
    struct str family = refresh.len > 0 ? family_of(refresh) : str_of(token_generate(arena, REFRESH_PREFIX));
    *tokens = (struct app_tokens){token_generate(arena, ACCESS_PREFIX),
                                  token_generate(arena, arena_printf(arena, "%.*s.", STR_ARG(family)))};
    /* The previous access token runs out its time, for the requests that are on their way. */
    struct json *rows = store_query(
        auth->store, arena,
        "UPDATE grants SET kind = '" GRANT_APP "', previous_hash = hash, previous_expires = hash_expires, hash = ?,"
        " hash_expires = ?, family_hash = ?, refresh_hash = ?, expires = ? WHERE id = ? AND refresh_hash IS ? "
        "RETURNING id",
        SQL_VALUES(SQL_TEXT(token_hash(arena, str_of(tokens->access))),
                   SQL_INT(now + oauth_settings(auth->engine)->access_token_seconds),
                   SQL_TEXT(token_hash(arena, family)), SQL_TEXT(token_hash(arena, str_of(tokens->refresh))),
                   SQL_INT(now + IDLE_APP_SECONDS), SQL_INT(json_get_int(grant, "id")),
                   SQL_TEXT(refresh.len > 0 ? token_hash(arena, refresh) : (struct str){0})));
    if (refresh.len == 0)
        trim(auth, arena, json_get_int(grant, "account"), GRANT_APP);
    return rows;
}

struct json *grants_list(struct auth *auth, struct arena *arena, int64_t account, const char *kind)
{
    return store_query(auth->store, arena,
                       "SELECT id, name, scope, redirect_uri, created, expires, last_used FROM grants"
                       " WHERE account = ? AND kind = ? AND expires > ? ORDER BY id DESC",
                       SQL_VALUES(SQL_INT(account), SQL_TEXT(str_of(kind)), SQL_INT(timestamp_now())));
}

struct json *grants_revoke(struct auth *auth, struct arena *arena, int64_t account, int64_t id)
{
    struct json *rows = store_query(auth->store, arena, "DELETE FROM grants WHERE account = ? AND id = ? RETURNING id",
                                    SQL_VALUES(SQL_INT(account), SQL_INT(id)));
    drop_idle_accounts(auth, arena);
    return rows;
}

struct json *grants_end(struct auth *auth, struct arena *arena, const struct json *grant)
{
    return grants_revoke(auth, arena, json_get_int(grant, "account"), json_get_int(grant, "id"));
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
