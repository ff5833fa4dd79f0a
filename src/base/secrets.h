/* The secrets that this process holds, so that errors and logs can be cleared of them. */
#pragma once

#include "base/arena.h"

/* Returns a copy that is redacted for as long as the arena lives. */
const char *secrets_keep(struct arena *arena, struct str secret);
/* Replaces every kept secret in `text`, and `also` unless it is NULL. */
void secrets_redact(struct buf *text, const char *also);
/* Whether `text` holds any kept secret. */
bool secrets_appear_in(struct str text);
