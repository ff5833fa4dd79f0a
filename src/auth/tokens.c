#include "auth/tokens.h"

#include "base/timestamp.h"
#include "crypto/crypto.h"

enum { SECRET_BYTES = 32 };

const char *token_generate(struct arena *arena, const char *prefix)
{
    struct buf *secret = arena_buf(arena);
    buf_add_cstr(secret, prefix);
    crypto_add_random_hex(secret, SECRET_BYTES);
    return buf_cstr(secret);
}

struct str token_hash(struct arena *arena, struct str secret)
{
    unsigned char digest[SHA256_SIZE];
    struct buf *hex = arena_buf(arena);
    crypto_sha256(secret, digest);
    hex_encode(hex, digest, sizeof digest);
    return buf_str(hex);
}

bool token_scope_parse(struct str name, enum tier *scope)
{
    int tier = words_find(tier_names, name);
    if (tier >= 0)
        *scope = (enum tier)tier;
    return tier >= 0;
}

void tokens_add(struct transaction *transaction, struct arena *arena, const struct token_spec *spec, const char *secret)
{
    int64_t now = timestamp_now();
    struct str connections = spec->connections ? str_of(spec->connections) : (struct str){0};
    transaction_add(transaction,
                    "INSERT INTO tokens (name, hash, scope, connections, created, expires) VALUES (?, ?, ?, ?, ?, ?)"
                    " ON CONFLICT DO NOTHING RETURNING expires",
                    SQL_VALUES(SQL_TEXT(str_of(spec->name)), SQL_TEXT(token_hash(arena, str_of(secret))),
                               SQL_TEXT(str_of(tier_names[spec->scope])), SQL_TEXT(connections), SQL_INT(now),
                               SQL_INT(now + spec->days * DAY_SECONDS)));
}

struct json *tokens_list(struct store *store, struct arena *arena)
{
    return store_query(store, arena,
                       "SELECT id, name, scope, connections, created, expires, last_used FROM tokens ORDER BY name",
                       NULL);
}

void tokens_revoke(struct transaction *transaction, const char *name)
{
    transaction_add(transaction, "DELETE FROM tokens WHERE name = ? RETURNING id", SQL_VALUES(SQL_TEXT(str_of(name))));
}

struct json *tokens_find(struct store *store, struct arena *arena, struct str id)
{
    return store_query(store, arena, "SELECT id FROM tokens WHERE id = ? AND expires > ?",
                       SQL_VALUES(SQL_TEXT(id), SQL_INT(timestamp_now())));
}

struct json *tokens_find_secret(struct store *store, struct arena *arena, struct str secret)
{
    return store_query(store, arena,
                       "SELECT id, name, scope, connections, last_used FROM tokens WHERE hash = ? AND expires > ?",
                       SQL_VALUES(SQL_TEXT(token_hash(arena, secret)), SQL_INT(timestamp_now())));
}

struct caller token_caller(struct arena *arena, const struct json *row)
{
    /* With the id, a later token of the same name inherits nothing. */
    const char *id = json_get_str(row, "id").data;
    const char *name = arena_printf(arena, "token:%s#%s", json_get_cstr(row, "name"), id);
    struct caller caller = {name, TIER_READ, .kind = CALLER_STORED_TOKEN, .account = name, .credential = id};
    token_scope_parse(json_get_str(row, "scope"), &caller.tier);
    if (json_get(row, "connections"))
        caller.connections = arena_words(arena, json_get_str(row, "connections"));
    return caller;
}
