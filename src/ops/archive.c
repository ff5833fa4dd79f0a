/*  wait for others that download it --+--> read the cached copy --> end
 *                                     +--> download, inflate and copy to the cache, beside a count of the tree
 *                                              --> (files are missing) list the tree to name them --> keep the copy */
#include "ops/archive.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#include "base/array.h"
#include "base/gzip.h"
#include "engine/listing.h"
#include "engine/lock.h"
#include "text/lines.h"

enum { SLICE_NS = 400 * 1000, MAX_NAMED_ENTRIES = 50 * 1000 };
#define PIECE_BYTES (64 * KIB)
#define MAX_WAITING_BYTES (256 * KIB)

struct reader {
    struct archive_reading *reading;
    struct call *call;
    char *space; /* for one piece */
    struct tar_reader *tar;
    struct str folder; /* around everything, with its slash */
    struct buf *last_path;
    uint64_t bytes_read;

    struct str unread; /* of the piece */
    const char *key;
    struct lock *lock;

    const struct cached_archive *cached;

    struct cached_archive *caching;
    struct fetch *fetch;
    struct op idle;      /* pending while there is nothing to inflate, or the cache is behind */
    struct buf *waiting; /* compressed */
    bool is_downloaded, holds_output;
    uint64_t bytes_received;
    struct gunzip gunzip;
    bool stopped, lacks_folder;
    int64_t entry_count, file_count;
    struct buf *path_hashes; /* an array of uint64_t */
    struct rows tree;
};

static bool on_entry(void *context, struct str path, enum tar_kind kind)
{
    struct reader *reader = context;
    struct archive_reading *reading = reader->reading;
    if (!reading->facts.flat && reader->folder.len == 0) {
        reader->folder = str_of(arena_printf(reader->call->arena, "%.*s/", STR_ARG(path)));
        reader->lacks_folder = kind != TAR_DIRECTORY;
        return false;
    }
    reader->lacks_folder |= !str_equal(str_head(path, reader->folder.len), reader->folder);
    if (reader->lacks_folder)
        return false;
    path = str_skip(path, reader->folder.len);
    if (!reader->cached && reader->entry_count++ < MAX_NAMED_ENTRIES)
        ARRAY_PUSH(reader->path_hashes, uint64_t, hash_text(path));
    reader->file_count += kind != TAR_DIRECTORY;
    reader->last_path->len = 0;
    buf_add(reader->last_path, path);
    reading->last_path = buf_str(reader->last_path);
    return reading->handler->on_entry(reading->context, path, kind);
}

static void on_content(void *context, struct str bytes, bool is_last)
{
    const struct archive_reading *reading = ((struct reader *)context)->reading;
    reading->handler->on_content(reading->context, bytes, is_last);
}

static struct next fail_damaged(struct call *call)
{
    return call_fail(call, "The forge's archive of this commit is damaged or cut short. Try again.");
}

/* Hands the piece on until the handler is busy. Returns false for a damaged archive. */
static bool feed_piece(struct reader *reader)
{
    bool sound = true;
    while (sound && reader->unread.len > 0 && !reader->reading->is_busy) {
        struct str part = str_head(reader->unread, (size_t)MIN(tar_reader_piece_size(reader->tar), PIECE_BYTES));
        reader->unread = str_skip(reader->unread, part.len);
        sound = tar_reader_feed(reader->tar, part);
    }
    return sound;
}

static struct next read_cached(struct call *call)
{
    struct reader *reader = STATE_OF(call, struct reader);
    if (reader->reading->is_busy)
        reader->reading->resume(reader->reading->context);
    for (uint64_t end = uv_hrtime() + SLICE_NS; feed_piece(reader) && !reader->reading->is_busy && uv_hrtime() < end;) {
        ssize_t got = pread(reader->cached->file, reader->space, PIECE_BYTES, (off_t)reader->bytes_read);
        if (got < 0)
            return call_fail(call, "The archive's temporary file cannot be read: %s.", strerror(errno));
        if (got == 0)
            return done();
        reader->bytes_read += (size_t)got;
        reader->unread = (struct str){reader->space, (size_t)got};
    }
    return call_yield(call, read_cached);
}

static void wake(void *context)
{
    struct reader *reader = context;
    if (reader->idle.link.next)
        op_end(&reader->idle);
}

static void stop_idling(struct op *op)
{
    (void)op;
}

static bool inflate_piece(struct reader *reader)
{
    struct str input = buf_str(reader->waiting);
    bool sound = gunzip_step(&reader->gunzip, &input, reader->space, PIECE_BYTES, &reader->unread);
    buf_drop(reader->waiting, reader->waiting->len - input.len);
    reader->holds_output = reader->unread.len == PIECE_BYTES;
    reader->bytes_read += reader->unread.len;
    reader->reading->capped = MAX(reader->bytes_read, reader->bytes_received) > ARCHIVE_MAX_BYTES;
    if (reader->caching && !archive_cache_append(reader->caching, reader->unread))
        reader->caching = NULL;
    if (!reader->caching)
        lock_release(reader->lock);
    return sound;
}

static bool has_input(const struct reader *reader)
{
    return reader->waiting->len > 0 || reader->holds_output;
}

static struct next inflate_slice(struct call *call)
{
    struct reader *reader = STATE_OF(call, struct reader);
    struct archive_reading *reading = reader->reading;
    if (reading->is_busy)
        reading->resume(reading->context);
    for (uint64_t end = uv_hrtime() + SLICE_NS;;) {
        if (!feed_piece(reader))
            return fail_damaged(call);
        if (reading->is_busy || uv_hrtime() > end)
            return call_yield(call, inflate_slice);
        reader->stopped = reading->capped || reader->lacks_folder;
        if (reader->stopped || reader->waiting->len < MAX_WAITING_BYTES / 2)
            fetch_pause(reader->fetch, false);
        bool is_over = reader->is_downloaded && !has_input(reader);
        bool cache_is_behind =
            reader->caching && archive_cache_backlog(reader->caching) > (is_over ? 0 : MAX_WAITING_BYTES);
        if (reader->stopped || (is_over && !cache_is_behind))
            return done();
        if (cache_is_behind || !has_input(reader)) {
            op_begin(call, &reader->idle, stop_idling);
            return then(inflate_slice);
        }
        if (!inflate_piece(reader))
            return fail_damaged(call);
    }
}

static bool on_download(void *context, struct str bytes)
{
    struct reader *reader = context;
    if (reader->stopped)
        return false;
    buf_add(reader->waiting, bytes);
    reader->bytes_received += bytes.len;
    if (reader->waiting->len >= MAX_WAITING_BYTES)
        fetch_pause(reader->fetch, true);
    wake(reader);
    return true;
}

static struct next end_download(struct call *call)
{
    struct reader *reader = STATE_OF(call, struct reader);
    reader->is_downloaded = true;
    wake(reader);
    return done();
}

static struct next download(struct call *call)
{
    static const struct sink sink = {.on_data = on_download};
    struct reader *reader = STATE_OF(call, struct reader);
    reader->fetch = call_fetch(call,
                               &(struct request){ENDPOINT_ARCHIVE, VARS({"commit", reader->reading->commit}),
                                                 .sink = &sink, .context = reader},
                               NULL);
    call_spawn(reader->call, inflate_slice, reader, NULL);
    return then(end_download);
}

static int compare_hashes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static bool has_seen(const struct reader *reader, struct str path)
{
    uint64_t hash = hash_text(path);
    return bsearch(&hash, ARRAY_ITEMS(reader->path_hashes, uint64_t), ARRAY_COUNT(reader->path_hashes, uint64_t),
                   sizeof hash, compare_hashes);
}

static bool is_left_out(struct call *call, void *context, const struct json *row)
{
    (void)call;
    return str_is(json_get_str(row, "type"), "blob") && !has_seen(context, json_get_str(row, "path"));
}

/* With `take` 1 this only counts the tree. With 0 it lists the files that the archive lacked. */
static void list_tree(struct reader *reader, int64_t take)
{
    struct listing listing = {{ENDPOINT_TREE, VARS({"tree", reader->reading->commit}, {"whole", "true"}),
                               .fields = fields_named(ENDPOINT_TREE, WORDS("path", "type"))},
                              .take = take,
                              .filter = {take ? NULL : is_left_out, reader}};
    call_list(reader->call, &listing, &reader->tree);
}

static struct next keep_archive(struct call *call)
{
    const struct reader *reader = STATE_OF(call, struct reader);
    if (reader->caching)
        archive_cache_finish(reader->caching, &reader->reading->facts);
    lock_release(reader->lock);
    return done();
}

/* A server can be set to put no folder around an archive's files, and nothing in the archive says so. */
static struct next start_over_flat(struct call *call)
{
    struct archive_reading *reading = STATE_OF(call, struct reader)->reading;
    lock_release(STATE_OF(call, struct reader)->lock);
    reading->facts.flat = true;
    call_read_archive(call, reading);
    return done();
}

static struct next name_left_out(struct call *call)
{
    const struct reader *reader = STATE_OF(call, struct reader);
    struct buf *paths = arena_buf(call->arena);
    json_each (row, reader->tree.json) {
        struct str path = json_get_str(row, "path"), inside = path;
        /* The archive is flat after all: what was taken for its wrapping folder is the repository's only one. */
        if (reader->folder.len > 0 && reader->tree.count == reader->file_count &&
            str_take_prefix(&inside, reader->folder.data) && has_seen(reader, inside))
            return then(start_over_flat);
        buf_add(paths, path);
        buf_add_char(paths, '\0');
    }
    reader->reading->facts.left_out = buf_str(paths);
    return then(keep_archive);
}

static struct next finish_download(struct call *call)
{
    struct reader *reader = STATE_OF(call, struct reader);
    if (reader->lacks_folder)
        return then(start_over_flat);
    if (reader->stopped)
        return done();
    if (!reader->gunzip.ended || !tar_reader_ended(reader->tar))
        return fail_damaged(call);
    /* Files marked export-ignore are simply missing, and so is often the .gitattributes file that says so. Only a
     * comparison with the commit's tree shows that. */
    if (reader->tree.total == reader->entry_count)
        return then(keep_archive);
    if (MAX(reader->tree.total, reader->entry_count) > MAX_NAMED_ENTRIES) {
        reader->reading->facts.unnamed = MAX(reader->tree.total - reader->entry_count, 0);
        return then(keep_archive);
    }
    qsort(ARRAY_ITEMS(reader->path_hashes, uint64_t), (size_t)reader->entry_count, sizeof(uint64_t), compare_hashes);
    list_tree(reader, 0);
    return then(name_left_out);
}

static void release(void *gunzip)
{
    gunzip_free(gunzip);
}

static struct next start_reading(struct call *call)
{
    struct reader *reader = STATE_OF(call, struct reader);
    reader->reading->on_start(reader->reading->context);
    reader->cached = archive_cache_find(call, reader->key);
    if (reader->cached) {
        lock_release(reader->lock);
        reader->reading->facts = reader->cached->facts;
        return then(read_cached);
    }
    arena_on_free(call->arena, release, &reader->gunzip);
    reader->caching = archive_cache_begin(call, reader->key, wake, reader);
    call_spawn(call, download, reader, NULL);
    list_tree(reader, 1);
    return then(finish_download);
}

static struct next wait_for_others(struct call *call)
{
    static const struct tar_handler handler = {on_entry, on_content};
    struct arena *arena = call->arena;
    struct archive_reading *reading = STATE_OF(call, struct archive_reading);
    struct reader *reader = CALL_STATE(call, struct reader);
    *reader = (struct reader){reading,
                              call,
                              arena_alloc(arena, PIECE_BYTES),
                              tar_reader_new(arena, &handler, reader),
                              .last_path = arena_buf(arena),
                              .key = arena_printf(arena, "%s%s %s %s", url_origin(arena, &call->forge->api),
                                                  call->forge->api.target, call_repository(call), reading->commit),
                              .waiting = arena_buf(arena),
                              .path_hashes = arena_buf(arena)};
    reader->lock = call_lock(call, reader->key);
    return then(start_reading);
}

void call_read_archive(struct call *call, struct archive_reading *reading)
{
    call_spawn(call, wait_for_others, reading, NULL);
}
