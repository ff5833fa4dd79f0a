/* Recent archives, inflated, in unlinked temporary files. It knows nothing of access: the caller checks that first. */
#pragma once

#include "engine/call.h"

#define ARCHIVE_CACHE_BYTES ((uint64_t)512 * MIB)
#define ARCHIVE_CACHE_ENTRIES 16
#define ARCHIVE_CACHE_IDLE_MS ((uint64_t)15 * 60 * 1000)

/* What the tar alone does not tell. */
struct archive_facts {
    bool flat;           /* there is no one folder around everything */
    struct str left_out; /* files of the commit that it lacks; each path ends in a NUL */
    int64_t unnamed;     /* files and folders that it lacks, when the tree is too large to name them */
};

struct cached_archive {
    struct archive_facts facts;
    int file;
    uint64_t size;

    struct archive_cache *cache; /* NULL once that is gone, while a last write is under way */
    struct list link;
    struct arena arena;
    const char *key;
    size_t users; /* calls, and a write that is under way */
    bool whole, has_failed;
    struct buf *pending, *writing;
    void (*on_written)(void *context);
    void *context;
};

/* What these two return is held until the call's arena is freed. NULL when there is none, or no temporary file can be
 * made. `on_written` runs whenever the backlog has shrunk. */
const struct cached_archive *archive_cache_find(struct call *call, const char *key);
struct cached_archive *archive_cache_begin(struct call *call, const char *key, void (*on_written)(void *),
                                           void *context);
/* The bytes are written on libuv's threads. False when there is no room: do not go on with it. */
bool archive_cache_append(struct cached_archive *archive, struct str bytes);
size_t archive_cache_backlog(const struct cached_archive *archive);
/* Lets others find it, once there is no backlog. The facts are copied. */
void archive_cache_finish(struct cached_archive *archive, const struct archive_facts *facts);
