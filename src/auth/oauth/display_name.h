/* The names of apps and personal tokens, which strangers choose and people must be able to read. */
#pragma once

#include "base/arena.h"

enum { NAME_MAX_CHARACTERS = 100 };

/* One trimmed line, without invisible characters or piles of accents. It is empty when nothing visible is left, or
 * `text` is not UTF-8. The result ends in a NUL. */
struct str name_clean(struct arena *arena, struct str text);
/* For a clean name. */
bool name_is_too_long(struct str name);
/* The clean name, cut with an ellipsis if it is too long; `fallback` if it is empty. */
const char *name_for_display(struct arena *arena, struct str text, const char *fallback);
