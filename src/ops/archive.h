/* Reads every file of a commit, from the forge's archive or from the cache, in slices that leave the loop free. */
#pragma once

#include "engine/call.h"
#include "ops/archive_cache.h"
#include "text/tar.h"

/* Reading stops after this much, compressed or inflated. */
#define ARCHIVE_MAX_BYTES ((uint64_t)1024 * MIB)

struct archive_reading {
    /* Resolved in this very call: that is the check of the caller's access. */
    const char *commit;
    /* Sees paths from the repository's root. */
    const struct tar_handler *handler;
    /* Runs before the first entry; again if reading has to start over. */
    void (*on_start)(void *context);
    /* While the handler leaves `is_busy` set, nothing more is read, and this runs once in each turn of the loop. */
    void (*resume)(void *context);
    void *context;
    bool is_busy;

    /* The result. */
    struct archive_facts facts;
    bool capped;
    struct str last_path;
};

/* An operation. While one call downloads an archive, others that want it wait, and then read the cache. */
void call_read_archive(struct call *call, struct archive_reading *reading);
