#pragma once

/* The version of the first release. Nothing older was ever in use. */
enum { STORE_OLDEST_VERSION = 2 };

/* The first step makes an empty store of the oldest version, and each further one takes it to the next version. A step
 * that was released never changes. NULL-terminated. */
extern const char *const store_migrations[];
