/* Replaces exact text in a file, leaving every other byte as it was. */
#pragma once

#include "base/arena.h"

/* `old_text`, which is not empty, must occur once. Line feeds in both texts stand for CRLF where the file has that,
 * and the reverse.
 * Returns why nothing was changed, in words that help to correct the edit, or NULL. */
const char *edit_apply(struct arena *arena, struct buf *file, struct str old_text, struct str new_text);
