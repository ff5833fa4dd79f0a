/* Reads arguments as models send them, into the exact types that a tool's parameters state. */
#pragma once

#include "engine/params.h"

/* Returns a new object that holds only real values, or NULL with `error` set. `given` may be NULL.
 * The tool's defaults are added to the object `defaults`. */
struct json *arguments_read(struct arena *arena, const struct tool *tool, const struct json *given,
                            struct json *defaults, const char **error);
