/* Files that must be made in the same way on every system, on libuv's calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Opens a file without a name in the system's temporary folder. Returns its descriptor, or a libuv error. */
int file_open_temporary(void);
/* Makes the missing folders above `path`, for this user alone. Returns 0 or a libuv error. */
int file_make_folders(const char *path);
/* Writes a file that only this user can read, whole or not at all. Returns 0 or a libuv error, which is UV_EEXIST for a
 * file that is there and may not be replaced. */
int file_write_private(const char *path, const char *content, size_t len, bool may_replace);
