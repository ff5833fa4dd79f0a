#include "ops/archive_cache.h"

#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#include "base/log.h"
#include "base/loop.h"
#include "platform/files.h"

/* Least recently used first. Those still being written count too. */
static struct list archives = {&archives, &archives};
static size_t archive_count;
static uint64_t total_bytes;
static struct timer idle;

static void on_closed(uv_fs_t *request)
{
    uv_fs_req_cleanup(request);
    free(request);
}

static void discard(struct cached_archive *archive)
{
    list_remove(&archive->link);
    archive_count--;
    total_bytes -= archive->size;
    /* The kernel takes tens of milliseconds to free a large file's pages. */
    uv_fs_close(loop_get(), NEW(uv_fs_t), archive->file, on_closed);
    arena_free(&archive->arena);
    free(archive);
}

static bool discard_oldest_unused(void)
{
    list_each (link, &archives) {
        struct cached_archive *archive = CONTAINER_OF(link, struct cached_archive, link);
        if (archive->users == 0) {
            discard(archive);
            return true;
        }
    }
    return false;
}

static void on_idle(void *context)
{
    (void)context;
    while (discard_oldest_unused())
        continue;
}

static void release(void *object)
{
    struct cached_archive *archive = object;
    if (--archive->users == 0 && !archive->whole)
        discard(archive);
    timer_start(&idle, ARCHIVE_CACHE_IDLE_MS, on_idle, NULL);
    timer_background(&idle);
}

static struct cached_archive *hold(struct arena *holder, struct cached_archive *archive)
{
    archive->users++;
    list_remove(&archive->link);
    list_append(&archives, &archive->link);
    arena_on_free(holder, release, archive);
    return archive;
}

static struct cached_archive *look_up(const char *key)
{
    list_each (link, &archives) {
        struct cached_archive *archive = CONTAINER_OF(link, struct cached_archive, link);
        if (archive->whole && strcmp(archive->key, key) == 0)
            return archive;
    }
    return NULL;
}

const struct cached_archive *archive_cache_find(struct arena *holder, const char *key)
{
    struct cached_archive *archive = look_up(key);
    return archive ? hold(holder, archive) : NULL;
}

struct cached_archive *archive_cache_begin(struct arena *holder, const char *key)
{
    if (archive_count == ARCHIVE_CACHE_ENTRIES && !discard_oldest_unused())
        return NULL;
    int file = file_open_temporary();
    if (file < 0) {
        log_warn("Archives are not kept between searches: no temporary file can be made: %s.", uv_strerror(file));
        return NULL;
    }
    struct cached_archive *archive = NEW(struct cached_archive);
    archive->file = file;
    archive->key = arena_cstr(&archive->arena, str_of(key));
    archive_count++;
    return hold(holder, archive);
}

bool archive_cache_append(struct cached_archive *archive, struct str bytes)
{
    /* One archive that may never fit is not allowed to drive out all the others. */
    if (archive->size + bytes.len > ARCHIVE_CACHE_BYTES / 2)
        return false;
    while (total_bytes + bytes.len > ARCHIVE_CACHE_BYTES)
        if (!discard_oldest_unused())
            return false;
    archive->size += bytes.len;
    total_bytes += bytes.len;
    return write(archive->file, bytes.data, bytes.len) == (ssize_t)bytes.len;
}

void archive_cache_finish(struct cached_archive *archive, const struct archive_facts *facts)
{
    archive->facts = *facts;
    archive->facts.left_out = arena_str(&archive->arena, facts->left_out);
    /* Of two searches that ran side by side, one copy is enough. */
    archive->whole = !look_up(archive->key);
}
