/* A temporary file without a name, for what is too large to keep in memory. It is closed with the call's arena. */
#pragma once

#include <stdio.h>

#include "engine/call.h"

#define SPOOL_MAX_BYTES (1024 * MIB)
#define SPOOL_LIMIT "1 GiB"

struct spool {
    struct call *call;
    FILE *file; /* NULL if it could not be made, which has failed the call */
    size_t size;
};

struct spool *spool_new(struct call *call);
/* Each returns false after failing the call. */
bool spool_add(struct spool *spool, struct str bytes);
/* Makes all of it readable from the start, also through its descriptor. */
bool spool_finish(struct spool *spool);
