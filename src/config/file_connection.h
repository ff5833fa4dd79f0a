#pragma once

#include "config/settings.h"

/* Reads one member of the file's "connections" and adds it. */
bool file_read_connection(const struct settings_file *file, const struct json *entry);
/* Checks the patterns that were read from the key "repositories" of `entry`. */
bool file_check_repositories(const struct settings_file *file, const struct json *entry, const char *const *patterns);
