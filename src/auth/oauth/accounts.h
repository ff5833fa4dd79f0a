/* The people who have signed in. Each has one pair of forge tokens, which all their grants share: a forge may accept
 * only the latest refresh token. */
#pragma once

#include "auth/auth.h"
#include "auth/oauth/upstream.h"

/* Records a sign-in. Returns the account's id, or 0 when the store failed. */
int64_t account_sign_in(struct auth *auth, struct arena *arena, const struct person *person,
                        const struct forge_tokens *tokens);

/* `forge_token` is set when the status is ACCOUNT_OK, and lives in the arena. */
typedef void account_handler(void *context, enum account_status status, const char *forge_token);

/* Finds the status of the account in a grant's row that was just read, now or later. However many ask at once, the
 * forge is asked once. Freeing `arena` ends the wait. */
void account_check(struct auth *auth, struct arena *arena, const struct json *grant, account_handler *on_account_status,
                   void *context);
/* For those who cannot wait: goes by the forge's last word. When that is too old, it asks anew for the next time. */
bool account_was_ok(struct auth *auth, struct arena *arena, const struct json *grant);
/* Nobody may be waiting any more. */
void account_checks_cancel(struct auth *auth);
