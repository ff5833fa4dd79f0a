/* What a person has handed out: to an app, as a personal token, or to their own browser. Secrets are stored only as
 * their SHA-256, and each change is one statement, so a crash leaves it made or not made.
 *
 * Functions return rows as store_query does, so NULL when the store failed. A row that was looked up also has
 * its account's columns. */
#pragma once

#include "auth/auth.h"
#include "auth/tokens.h"

#define ACCESS_PREFIX TOKEN_PREFIX "at_"
#define REFRESH_PREFIX TOKEN_PREFIX "rt_"
#define PERSONAL_PREFIX TOKEN_PREFIX "pt_"

/* A code becomes an app when it is redeemed. */
#define GRANT_CODE "code"
#define GRANT_APP "app"
#define GRANT_TOKEN "token"
#define GRANT_SESSION "session"

enum { MAX_GRANTS_OF_A_KIND = 100, PERSONAL_TOKEN_MAX_DAYS = 365 };

struct grant_spec {
    int64_t account;
    const char *kind;
    struct str name;
    enum tier scope;
    int64_t seconds;
    struct str client, redirect_uri, challenge; /* of a code */
};

struct app_tokens {
    const char *access, *refresh;
};

/* No row when the account has a token of that name. Past the limit, the least recently used of its kind give way. */
struct json *grants_add(struct auth *auth, struct arena *arena, const struct grant_spec *spec, const char *secret);
struct json *grants_find(struct auth *auth, struct arena *arena, struct str id);
/* By a current access token, personal token or session. Records the use. */
struct json *grants_use(struct auth *auth, struct arena *arena, struct str secret);
/* Also finds a code that was redeemed. */
struct json *grants_find_code(struct auth *auth, struct arena *arena, struct str code);
/* Also finds the grant of a refresh token that was replaced: its hash then differs from the row's "refresh_hash". */
struct json *grants_find_refresh(struct auth *auth, struct arena *arena, struct str token);
/* Issues the next tokens of an app, in exchange for `refresh`, or for the code when that is empty. No row when
 * another request has spent it. */
struct json *grants_rotate(struct auth *auth, struct arena *arena, const struct json *grant, struct str refresh,
                           struct app_tokens *tokens);
struct json *grants_list(struct auth *auth, struct arena *arena, int64_t account, const char *kind);
struct json *grants_revoke(struct auth *auth, struct arena *arena, int64_t account, int64_t id);
/* Revokes the grant in a row that was looked up. */
struct json *grants_end(struct auth *auth, struct arena *arena, const struct json *grant);

enum tier grant_tier(const struct json *grant);
/* The key of its account's limits. */
const char *grant_account_name(struct arena *arena, const struct json *grant);
