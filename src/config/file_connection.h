#pragma once

#include "config/settings.h"

/* Reads one member of the file's "connections" and adds it. */
bool file_read_connection(const struct settings_file *file, const struct json *entry);
