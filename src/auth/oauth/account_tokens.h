/* The forge's tokens of the people who have signed in, which are stored encrypted. Each person has one pair, which all
 * their grants share: by default, Forgejo accepts only the latest refresh token that it issued.
 *
 * An account is a row with the columns "account", "user_id", "login", "sealed" and "renew_at", as a grant's has. */
#pragma once

#include "auth/auth.h"
#include "auth/oauth/upstream.h"

/* A copy of an account that was just read, with any newer tokens that have not reached the store yet. */
struct json *account_latest(const struct auth *auth, struct arena *arena, const struct json *row);
/* Whether the store still has the account, with these tokens as its latest. */
bool account_is_latest(const struct auth *auth, struct arena *arena, const struct json *account);
/* False when it has none, or the key does not fit them. */
bool account_read_tokens(const struct auth *auth, struct arena *arena, const struct json *account,
                         struct forge_tokens *tokens);
/* Replaces the tokens of `account`, which lives in `arena`. They count at once, and are saved in the background. */
void account_replace_tokens(struct auth *auth, const struct engine *engine, struct arena *arena, struct json *account,
                            const struct forge_tokens *tokens);
/* Does that for the account that a sign-in's tokens belong to, if it exists. Its previous refresh token no longer
 * works, so its apps need these even if the sign-in goes no further. */
void account_adopt_tokens(struct auth *auth, const struct engine *engine, struct arena *arena,
                          const struct forge_tokens *tokens);
/* Makes or updates the person's account. The transaction's result is its id. */
void account_save(struct transaction *transaction, const struct auth *auth, struct arena *arena,
                  const struct person *person, const struct forge_tokens *tokens);
void account_tokens_free(struct auth *auth);
