/* Callers who bring their own token for the default connection's forge. */
#pragma once

#include "auth/auth.h"

/* Asks the forge whose token it is. Only the answer and the token's hash are remembered, and only briefly. */
void forge_token_identify(struct admission *admission);
