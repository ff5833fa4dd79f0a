/* Files that must be made in the same way on every system, on libuv's calls. */
#pragma once

#include <stddef.h>

/* Makes a file of mode 0600, and replaces the XXXXXX that `name` ends in. Returns its descriptor, or a libuv error. */
int file_create_unique(char *name);
/* Opens a file without a name in the system's temporary folder. Returns its descriptor, or a libuv error. */
int file_open_temporary(void);
/* Makes the missing folders above `path`, for this user alone. Returns 0 or a libuv error. */
int file_make_folders(const char *path);
/* Replaces or makes a file that only this user can read, whole or not at all. Returns 0 or a libuv error. */
int file_replace_private(const char *path, const char *content, size_t len);
