/* Whether the people who have signed in may still use the server, as the forge and the allow lists say. */
#pragma once

#include "auth/auth.h"
#include "auth/oauth/upstream.h"

/* Saves asking the forge for the next minute. */
void account_remember_status(struct auth *auth, struct arena *arena, int64_t account, enum account_status status);

/* `forge_token` is set when the status is ACCOUNT_OK, and lives in the arena. */
typedef void account_handler(void *context, enum account_status status, const char *forge_token);

/* Finds the status of the account in a grant's row that was just read, now or later. However many ask at once, the
 * forge is asked once. Freeing `arena` ends the wait. */
void account_check(struct auth *auth, struct arena *arena, const struct json *grant, account_handler *on_account_status,
                   void *context);
/* For those who cannot wait: goes by the forge's last answer. When that is too old, it asks anew for the next time. */
bool account_was_ok(struct auth *auth, struct arena *arena, const struct json *grant);
/* Nobody may be waiting any more. */
void account_checks_cancel(struct auth *auth);
