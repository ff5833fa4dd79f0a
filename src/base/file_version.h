/* Noticing that a file has changed. */
#pragma once

#include <stdint.h>

/* Differs once the file has been written, replaced, made or removed. 0 for a missing one, or NULL. */
uint64_t file_version(const char *path);
