/* Personal tokens: named, and stored only as their SHA-256. */
#pragma once

#include "auth/store/store.h"
#include "engine/engine.h"

#define TOKEN_PREFIX "fmcp_"

enum { TOKEN_DEFAULT_DAYS = 90, TOKEN_MAX_DAYS = 3650, DAY_SECONDS = 24 * 60 * 60 };

struct token_spec {
    const char *name;
    enum tier scope;
    const char *connections; /* joined by commas; NULL for all */
    int64_t days;
};

/* A new secret: the prefix and 256 random bits. */
const char *token_generate(struct arena *arena, const char *prefix);
/* SHA-256, in hexadecimal. */
struct str token_hash(struct arena *arena, struct str secret);
bool token_scope_parse(struct str name, enum tier *scope);

/* The transaction's result is the token's expiry, or 0 when the name is taken. */
void tokens_add(struct transaction *transaction, struct arena *arena, const struct token_spec *spec,
                const char *secret);
/* The transaction's result is 0 when there is no such token. */
void tokens_revoke(struct transaction *transaction, const char *name);

/* Each of these returns rows as store_query does, so NULL when the store failed. */

/* Every column but the hash. */
struct json *tokens_list(struct store *store, struct arena *arena);
/* No row when it was revoked or has expired. */
struct json *tokens_find(struct store *store, struct arena *arena, struct str id);
/* No row when it is unknown or has expired. */
struct json *tokens_find_secret(struct store *store, struct arena *arena, struct str secret);

/* Who the holder of the token in this row is. */
struct caller token_caller(struct arena *arena, const struct json *row);
