/*  first bytes --+--> preview, as it arrives ----------------------------------------------> reply
 *                +--> temporary file --+--> zip: walk the members --+--> listing              ^
 *                                      +--> gzip -------------------+--> unpack, in slices ---+
 *
 * Plain text goes to the temporary file too, from where a slow pattern falls behind the download. */
#include "ops/download.h"

#include <minizip/unzip.h>
#include <unistd.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "ops/spool.h"
#include "text/images.h"

#define MAX_UNPACKED (1024 * MIB)
#define SLICE_BYTES (64 * KIB)

enum { MAX_MEMBERS = 100000, MEMBERS_PER_SLICE = 200, MAX_NAME = 1024, HEADER_BYTES = 1000 };

const struct param param_member_path = {"path", .description = "In a zip", .exact = true, .local = true};

enum packing { PACKING_UNKNOWN, PACKING_NONE, PACKING_ZIP, PACKING_GZIP };

struct download {
    struct call *call;
    int64_t size; /* -1 when the forge did not say */
    struct buf *start;
    enum packing packing;
    struct preview *preview;
    struct spool *spool;

    gzFile gzip;
    unzFile zip;
    size_t unpacked;
    bool has_ended;
    /* Of the walk through a zip. */
    int status;
    struct buf *rows;
    uint64_t files, listed;
    bool is_full;
};

static void close_archive(void *context)
{
    struct download *download = context;
    if (download->zip)
        unzClose(download->zip);
    if (download->gzip)
        gzclose(download->gzip);
}

struct download *download_new(struct call *call)
{
    return ARENA_MAKE(call->arena, struct download, call, .start = arena_buf(call->arena), .preview = preview_new(call),
                      .rows = arena_buf(call->arena));
}

static bool on_head(void *context, const struct http_response *response)
{
    ((struct download *)context)->size = response->length;
    return true;
}

static bool pass_on(struct download *download, struct str bytes)
{
    if (!download->spool && preview_is_behind(download->preview))
        download->spool = spool_new(download->call);
    if (download->call->outcome.error)
        return false;
    return download->spool ? spool_add(download->spool, bytes) : preview_feed(download->preview, bytes);
}

static bool recognise(struct download *download)
{
    struct call *call = download->call;
    struct str start = buf_str(download->start);
    download->packing = str_starts(start, "PK\3\4") || str_starts(start, "PK\5\6") ? PACKING_ZIP
                        : str_starts(start, "\x1F\x8B")                            ? PACKING_GZIP
                                                                                   : PACKING_NONE;
    if (download->packing != PACKING_ZIP && arg(call, param_member_path.name))
        call_fail(call, "This file is not a zip, so leave \"path\" out.");
    else if (download->packing != PACKING_NONE && download->size > (int64_t)SPOOL_MAX_BYTES)
        call_fail(call, "This archive is too large to open: the limit is " SPOOL_LIMIT ".");
    else if (download->packing != PACKING_NONE)
        download->spool = spool_new(call);
    return !call->outcome.error && pass_on(download, start);
}

static bool on_data(void *context, struct str bytes)
{
    struct download *download = context;
    if (download->packing != PACKING_UNKNOWN)
        return pass_on(download, bytes);
    buf_add(download->start, bytes);
    return download->start->len < MAGIC_BYTES || recognise(download);
}

const struct sink download_sink = {on_head, on_data};

struct unpacking {
    struct download *download;
};

static struct next fail_damaged(struct call *call)
{
    return call_fail(call, "The archive is damaged, or uses encryption or a compression other than deflate.");
}

static struct next fail_too_large(struct call *call)
{
    return call_fail(call, "The file is too large once unpacked: the limit is 1 GiB.");
}

static struct next finish_preview(struct call *call)
{
    struct download *download = STATE_OF(call, struct unpacking)->download;
    if (preview_is_behind(download->preview)) {
        preview_resume(download->preview);
    } else if (!download->has_ended) {
        download->has_ended = true;
        preview_end(download->preview);
    } else {
        return reply_preview(call, download->preview);
    }
    return call_yield(call, finish_preview);
}

static struct next unpack_slice(struct call *call)
{
    struct download *download = STATE_OF(call, struct unpacking)->download;
    if (preview_is_behind(download->preview))
        return call_yield(call, preview_resume(download->preview) ? unpack_slice : finish_preview);
    char space[SLICE_BYTES];
    int len = download->zip    ? unzReadCurrentFile(download->zip, space, sizeof space)
              : download->gzip ? gzread(download->gzip, space, sizeof space)
                               : (int)read(fileno(download->spool->file), space, sizeof space);
    int status = Z_OK;
    if (len == 0 && download->zip)
        status = unzCloseCurrentFile(download->zip);
    else if (len == 0 && download->gzip)
        gzerror(download->gzip, &status);
    if (len < 0 || status != Z_OK)
        return fail_damaged(call);
    download->unpacked += (size_t)len;
    if (download->unpacked > MAX_UNPACKED)
        return fail_too_large(call);
    return len > 0 && preview_feed(download->preview, (struct str){space, (size_t)len}) ? call_yield(call, unpack_slice)
                                                                                        : then(finish_preview);
}

static struct next open_member(struct call *call, const unz_file_info64 *member)
{
    enum { FLAG_ENCRYPTED = 1 };
    if (member->uncompressed_size > MAX_UNPACKED)
        return fail_too_large(call);
    if (member->flag & FLAG_ENCRYPTED ||
        (member->compression_method != 0 && member->compression_method != Z_DEFLATED) ||
        unzOpenCurrentFile(STATE_OF(call, struct unpacking)->download->zip) != UNZ_OK)
        return fail_damaged(call);
    json_put(&call->reply->head, "path", arg(call, param_member_path.name));
    json_put_size(&call->reply->head, "unpacked_size", (size_t)member->uncompressed_size);
    return then(unpack_slice);
}

static void list_member(struct call *call, struct download *download, struct str name, uint64_t size)
{
    if (download->files++ < call->cursor.position || download->is_full)
        return;
    size_t before = download->rows->len;
    json_open(download->rows, '{');
    json_put_text(download->rows, "path", name);
    json_put_int(download->rows, "size", (int64_t)MIN(size, INT64_MAX));
    json_close(download->rows, '}');
    download->is_full =
        before > 0 && download->rows->len + HEADER_BYTES > call_budget(call, call->engine->config->max_file_bytes);
    download->rows->len = download->is_full ? before : download->rows->len;
    download->listed += !download->is_full;
}

static struct next reply_listing(struct call *call, const struct download *download)
{
    struct buf *out = &call->reply->head;
    json_put_int(out, "total_count", (int64_t)download->files);
    json_open_at(out, "files", '[');
    buf_add(out, buf_str(download->rows));
    json_close(out, ']');
    if (arg(call, param_preview_grep.name) || arg(call, param_start_line.name) || arg(call, param_end_line.name))
        json_put_cstr(out, "note",
                      "This is a zip, so nothing was searched or read. Give one of its files as \"path\".");
    if (download->is_full)
        reply_next(call, NULL, &(struct cursor){call->cursor.position + download->listed});
    return reply_close(call);
}

static struct next walk_members(struct call *call)
{
    struct download *download = STATE_OF(call, struct unpacking)->download;
    struct str wanted = arg_str(call, param_member_path.name);
    for (int i = 0; i < MEMBERS_PER_SLICE && download->status == UNZ_OK; i++) {
        unz_file_info64 member;
        char space[MAX_NAME];
        if (unzGetCurrentFileInfo64(download->zip, &member, space, sizeof space, NULL, 0, NULL, 0) != UNZ_OK)
            return fail_damaged(call);
        struct str name = {space, MIN(member.size_filename, sizeof space)};
        if (!str_ends(name, "/") && wanted.len > 0 && str_equal(name, wanted))
            return open_member(call, &member);
        if (!str_ends(name, "/"))
            list_member(call, download, name, member.uncompressed_size);
        download->status = unzGoToNextFile(download->zip);
    }
    if (download->status == UNZ_OK)
        return call_yield(call, walk_members);
    if (download->status != UNZ_END_OF_LIST_OF_FILE)
        return fail_damaged(call);
    if (wanted.len > 0)
        return call_fail(call, "The zip has no file %s. Leave \"path\" out to list its files.",
                         quoted(call->arena, wanted));
    return reply_listing(call, download);
}

static void *lend_file(void *file, const void *name, int mode)
{
    (void)name;
    (void)mode;
    return file;
}

static int leave_open(void *context, void *file)
{
    (void)context;
    (void)file;
    return 0;
}

static struct next open_zip(struct call *call, struct download *download)
{
    zlib_filefunc64_def functions;
    unz_global_info64 whole;
    fill_fopen64_filefunc(&functions);
    functions.opaque = download->spool->file;
    functions.zopen64_file = lend_file;
    functions.zclose_file = leave_open;
    download->zip = unzOpen2_64("", &functions);
    if (!download->zip || unzGetGlobalInfo64(download->zip, &whole) != UNZ_OK)
        return fail_damaged(call);
    if (whole.number_entry > MAX_MEMBERS)
        return call_fail(call, "The zip has too many members to open: the limit is 100,000.");
    download->status = whole.number_entry > 0 ? unzGoToFirstFile(download->zip) : UNZ_END_OF_LIST_OF_FILE;
    return then(walk_members);
}

struct next reply_download(struct call *call, struct download *download)
{
    CALL_STATE(call, struct unpacking)->download = download;
    if (download->packing == PACKING_UNKNOWN)
        recognise(download);
    if (call->outcome.error)
        return done();
    if (download->packing != PACKING_NONE)
        download->size = (int64_t)download->spool->size;
    if (download->size >= 0)
        json_put_int(&call->reply->head, "size", download->size);
    if (!download->spool)
        return then(finish_preview);
    if (!spool_finish(download->spool))
        return done();
    if (download->packing == PACKING_NONE)
        return then(unpack_slice);
    arena_on_free(call->arena, close_archive, download);
    if (download->packing == PACKING_ZIP)
        return open_zip(call, download);
    download->gzip = gzdopen(dup(fileno(download->spool->file)), "rb");
    return download->gzip ? then(unpack_slice) : call_fail(call, "The server has too many files open. Try again.");
}
