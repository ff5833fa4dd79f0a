/* Recognises the images that MCP clients can show. */
#pragma once

#include "base/str.h"

/* Enough of a file's start to tell its format. */
#define MAGIC_BYTES ((size_t)12)

/* A constant media type, or NULL. */
const char *image_type(struct str start);
