/* Seconds since 1970, to and from text. */
#pragma once

#include "base/arena.h"

/* Reads RFC 3339 and its usual shortenings: a date alone, no seconds, a space for the T, no zone (UTC). */
bool timestamp_parse(struct str text, int64_t *seconds);
/* RFC 3339, in UTC. */
const char *timestamp_format(struct arena *arena, int64_t seconds);
int64_t timestamp_now(void);
