#pragma once

/* Step N takes the store from version N to N + 1, so a released step never changes. NULL-terminated. */
extern const char *const store_migrations[];
