/* Reads, changes and writes the rows that a forge gave. */
#pragma once

#include "base/json.h"

/* The time in a member, in seconds since 1970; 0 where the row has none. */
int64_t row_seconds(const struct json *row, const char *key);
/* Rewrites a row's body as compact_markdown does. */
void row_compact_body(struct arena *arena, struct json *row);
/* Writes those of the members that the row has. */
void row_put(struct buf *out, const struct json *row, const char *const *keys);
/* Writes a row's body in at most `limit` bytes, with body_cut if there is more, and says whether there is. */
bool row_put_body(struct buf *out, const struct json *row, size_t limit);
