/* The secrets that this process holds, so that errors and logs can be cleared of them. */
#pragma once

#include "base/arena.h"

#define REDACTION_MARK "[redacted]"

/* Returns a copy that is redacted for as long as the arena lives. */
const char *secrets_keep(struct arena *arena, struct str secret);
/* The same for a value that only may be a secret, and is left alone in content. */
const char *secrets_keep_possible(struct arena *arena, struct str value);
/* Replaces every kept secret in a message, and `also` unless it is NULL. */
void secrets_redact(struct buf *text, const char *also);
/* The same for content, where only what cannot be ordinary text is replaced. Says whether anything was. */
bool secrets_redact_content(struct buf *text, const char *also);
/* Whether that would replace anything. */
bool secrets_in_content(struct str text, const char *also);
/* Whether `text` holds any kept secret. */
bool secrets_appear_in(struct str text);
