/* What a person has handed out: to an app, as a personal token, or to their own browser. Secrets are stored only as
 * their SHA-256, apart from an app's latest tokens, which are also stored encrypted for grants_repeat_tokens.
 *
 * Look-ups return rows as store_query does, so NULL when the store failed. A row that was found also has its account's
 * columns. */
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
    bool replaces;                              /* whether redeeming the code revokes what grants_of_same_app finds */
};

struct app_tokens {
    const char *access, *refresh;
};

/* The transaction's result is the id of the grant with this secret, even if it existed before. A personal token is not
 * made, and the result is 0, when its name is taken or the account has too many. Of the other kinds, the least recently
 * used give way. */
void grants_add(struct transaction *transaction, const struct auth *auth, struct arena *arena,
                const struct grant_spec *spec, const char *secret);
struct json *grants_find(struct auth *auth, struct arena *arena, struct str id);
/* By a current access token, personal token or session. Records the use. */
struct json *grants_use(struct auth *auth, struct arena *arena, struct str secret);
/* Also finds a code that was redeemed. */
struct json *grants_find_code(struct auth *auth, struct arena *arena, struct str code);
/* Also finds the grant of a refresh token that was replaced: its hash then differs from the row's "refresh_hash". */
struct json *grants_find_refresh(struct auth *auth, struct arena *arena, struct str token);
/* Issues the next tokens of an app, in exchange for `refresh`, or for the code when that is empty. The transaction's
 * result is 0, and nothing changes, when another request has spent it. */
void grants_rotate(struct transaction *transaction, struct auth *auth, struct arena *arena, const struct json *grant,
                   struct str refresh, struct app_tokens *tokens);
/* Whether `refresh` gets the tokens of the grant's latest refresh again. A client whose response was lost sends the
 * previous token again. The official clients refresh once for each call that finds the access token expired, some with
 * the previous token and some with the new one; another rotation would make the slower of those look like theft. */
bool grants_repeat_tokens(const struct auth *auth, struct arena *arena, const struct json *grant, struct str refresh,
                          struct app_tokens *tokens);
struct json *grants_list(struct auth *auth, struct arena *arena, int64_t account, const char *kind);
/* One of the account's apps or personal tokens, with the same columns. */
struct json *grants_find_own(struct auth *auth, struct arena *arena, int64_t account, int64_t id);
/* The account's apps that are the same as the one in `row`, which has "account", "client", "name" and "redirect_uri".
 * Many apps register anew for each connection, so one with the same name and address counts as the same. */
struct json *grants_of_same_app(struct auth *auth, struct arena *arena, const struct json *row);
void grants_revoke(struct transaction *transaction, int64_t id);

enum tier grant_tier(const struct json *grant);
/* The key of its account's limits. */
const char *grant_account_name(struct arena *arena, const struct json *grant);
