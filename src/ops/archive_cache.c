#include "ops/archive_cache.h"

#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#include "base/log.h"
#include "base/loop.h"
#include "platform/files.h"

struct archive_cache {
    struct list archives; /* least recently used first; those that are still being written count too */
    size_t count;
    uint64_t bytes;
    struct timer idle;
};

static void end_request(uv_fs_t *request)
{
    uv_fs_req_cleanup(request);
    free(request);
}

static void discard(struct cached_archive *archive)
{
    uv_fs_t *closing = NEW(uv_fs_t);
    /* The kernel takes tens of milliseconds to free a large file's pages, which matters unless the process is ending.
     */
    uv_fs_close(loop_get(), closing, archive->file, archive->cache ? end_request : NULL);
    list_remove(&archive->link);
    if (archive->cache) {
        archive->cache->count--;
        archive->cache->bytes -= archive->size;
    } else {
        end_request(closing);
    }
    arena_free(&archive->arena);
    free(archive);
}

static bool discard_oldest_unused(struct archive_cache *cache)
{
    list_each (link, &cache->archives) { // NOLINT(clang-analyzer-unix.Malloc): discard takes the link out of the list
        struct cached_archive *archive = CONTAINER_OF(link, struct cached_archive, link);
        if (archive->users == 0) {
            discard(archive);
            return true;
        }
    }
    return false;
}

static void on_idle(void *cache)
{
    while (discard_oldest_unused(cache))
        continue;
}

static void free_cache(void *object)
{
    struct archive_cache *cache = object;
    timer_free(&cache->idle);
    for (struct list *link; (link = list_shift(&cache->archives));) {
        struct cached_archive *archive = CONTAINER_OF(link, struct cached_archive, link);
        archive->cache = NULL;
        if (archive->users == 0)
            discard(archive);
    }
}

static struct archive_cache *cache_of(const struct call *call)
{
    struct runtime *runtime = call->engine->runtime;
    if (!runtime->archives) {
        runtime->archives = ARENA_NEW(&runtime->arena, struct archive_cache);
        list_init(&runtime->archives->archives);
        arena_on_free(&runtime->arena, free_cache, runtime->archives);
    }
    return runtime->archives;
}

static void let_go(struct cached_archive *archive)
{
    if (--archive->users == 0 && !archive->whole)
        discard(archive);
}

static void release(void *object)
{
    struct cached_archive *archive = object;
    struct archive_cache *cache = archive->cache;
    archive->on_written = NULL;
    let_go(archive);
    timer_start(&cache->idle, ARCHIVE_CACHE_IDLE_MS, on_idle, cache);
    timer_background(&cache->idle);
}

static struct cached_archive *hold(struct call *call, struct cached_archive *archive)
{
    archive->users++;
    list_remove(&archive->link);
    list_append(&archive->cache->archives, &archive->link);
    arena_on_free(call->arena, release, archive);
    return archive;
}

const struct cached_archive *archive_cache_find(struct call *call, const char *key)
{
    struct archive_cache *cache = cache_of(call);
    list_each (link, &cache->archives) {
        struct cached_archive *archive = CONTAINER_OF(link, struct cached_archive, link);
        if (archive->whole && strcmp(archive->key, key) == 0)
            return hold(call, archive);
    }
    return NULL;
}

struct cached_archive *archive_cache_begin(struct call *call, const char *key, void (*on_written)(void *),
                                           void *context)
{
    struct archive_cache *cache = cache_of(call);
    if (cache->count == ARCHIVE_CACHE_ENTRIES && !discard_oldest_unused(cache))
        return NULL;
    int file = file_open_temporary();
    if (file < 0) {
        log_warn("Archives are not kept between searches: no temporary file can be made: %s.", uv_strerror(file));
        return NULL;
    }
    struct cached_archive *archive = NEW(struct cached_archive);
    *archive = (struct cached_archive){.file = file, .cache = cache, .on_written = on_written, .context = context};
    archive->key = arena_cstr(&archive->arena, str_of(key));
    archive->pending = arena_buf(&archive->arena);
    archive->writing = arena_buf(&archive->arena);
    cache->count++;
    return hold(call, archive);
}

static void write_pending(struct cached_archive *archive);

static void end_write(uv_fs_t *request)
{
    struct cached_archive *archive = request->data;
    archive->has_failed |= request->result != (ssize_t)archive->writing->len;
    archive->writing->len = 0;
    end_request(request);
    if (archive->on_written) {
        write_pending(archive);
        archive->on_written(archive->context);
    }
    let_go(archive);
}

static void write_pending(struct cached_archive *archive)
{
    struct buf *pending = archive->pending;
    if (archive->writing->len > 0 || pending->len == 0)
        return;
    archive->pending = archive->writing;
    archive->writing = pending;
    archive->users++;
    uv_fs_t *request = NEW(uv_fs_t);
    uv_buf_t bytes = uv_buf_init(pending->data, (unsigned)pending->len);
    request->data = archive;
    uv_fs_write(loop_get(), request, archive->file, &bytes, 1, (int64_t)(archive->size - pending->len), end_write);
}

bool archive_cache_append(struct cached_archive *archive, struct str bytes)
{
    struct archive_cache *cache = archive->cache;
    /* One archive that may never fit is not allowed to drive out all the others. */
    if (archive->has_failed || archive->size + bytes.len > ARCHIVE_CACHE_BYTES / 2)
        return false;
    while (cache->bytes + bytes.len > ARCHIVE_CACHE_BYTES)
        if (!discard_oldest_unused(cache))
            return false;
    archive->size += bytes.len;
    cache->bytes += bytes.len;
    buf_add(archive->pending, bytes);
    write_pending(archive);
    return true;
}

size_t archive_cache_backlog(const struct cached_archive *archive)
{
    return archive->pending->len + archive->writing->len;
}

void archive_cache_finish(struct cached_archive *archive, const struct archive_facts *facts)
{
    archive->facts = *facts;
    archive->facts.left_out = arena_str(&archive->arena, facts->left_out);
    archive->whole = !archive->has_failed;
    buf_free(archive->pending);
    buf_free(archive->writing);
}
