/* Shows text that is not UTF-8 without loss: each stray byte, and each backslash before an x, becomes \xNN.
 * Valid UTF-8 is left as it is. */
#pragma once

#include "base/buf.h"

/* The longest character or escape: the least room that makes progress, and the look-ahead that a cut needs. */
#define ESCAPE_MAX_UNIT ((size_t)4)

/* The longest start of `text` that takes at most `room` bytes when shown. It ends after a line break where there is
 * one, and never inside a character. */
struct str escape_fit(struct str text, size_t room);
/* Returns whether the text needed escapes. */
bool escape_add(struct buf *out, struct str text);
