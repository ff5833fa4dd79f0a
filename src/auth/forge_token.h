/* Callers who bring their own token for the default connection's forge. */
#pragma once

#include "auth/auth.h"

/* Asks the forge whose token it is. Only the answer and the token's hash are remembered, and only briefly. */
void forge_token_identify(struct admission *admission);
/* Whether such a caller, who was let in earlier, brought their token for the forge that is configured now. */
bool forge_token_is_current(const struct auth *auth, struct arena *arena, const struct caller *caller);
