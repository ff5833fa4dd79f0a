/* To date a file, Gitea and Forgejo hand its path to `git log`, which takes a leading ":" for pathspec magic. They then
 * answer 500. Such a file is read as a blob instead, and handed to the sink as the forge would have sent it:
 *
 *  find it in the tree --> read its blob --> send the head --> send the content in slices */
#include "ops/files.h"

#include "base/suggest.h"
#include "ops/blobs.h"
#include "text/lines.h"

#define SLICE_BYTES (64 * KIB)

struct blob_file {
    const char *ref;
    struct tree_entry entry;
    struct request request;
    struct response *response;
    struct outcome outcome;
    struct str unsent;
};

static bool has_content(const struct tree_entry *entry)
{
    return entry->kind == ENTRY_FILE || entry->kind == ENTRY_EXECUTABLE || entry->kind == ENTRY_SYMLINK;
}

static struct next send_slice(struct call *call)
{
    struct blob_file *file = STATE_OF(call, struct blob_file);
    struct str slice = str_head(file->unsent, SLICE_BYTES);
    file->unsent = str_skip(file->unsent, slice.len);
    return slice.len > 0 && file->request.sink->on_data(file->request.context, slice) ? call_yield(call, send_slice)
                                                                                      : done();
}

static struct next send_head(struct call *call)
{
    const struct blob_file *file = STATE_OF(call, struct blob_file);
    const struct sink *sink = file->request.sink;
    if (file->request.endpoint == ENDPOINT_MEDIA_FILE && is_lfs_pointer(file->unsent))
        return call_fail(
            call, "%s is kept in Git LFS, from which the forge cannot serve a path that starts with \":\". Use git.",
            quoted(call->arena, file->entry.path));
    struct buf *headers = arena_buf(call->arena);
    buf_printf(headers, "etag:\"%s\"\nx-gitea-object-type:%s\n", file->entry.sha, entry_kind_name(file->entry.kind));
    struct http_response head = {HTTP_STATUS_OK, (int64_t)file->unsent.len, {*headers}};
    return !sink->on_head || sink->on_head(file->request.context, &head) ? then(send_slice) : done();
}

static struct next read_blob(struct call *call)
{
    struct blob_file *file = STATE_OF(call, struct blob_file);
    if (!has_content(&file->entry))
        return done();
    if (file->entry.size > BLOB_MAX_SERVED_BYTES)
        return call_fail(call, "%s is over 10 MiB, and the forge cannot stream a path that starts with \":\". Use git.",
                         quoted(call->arena, file->entry.path));
    call_read_blob(call, &file->entry, &file->unsent);
    return then(send_head);
}

static struct next find_entry(struct call *call)
{
    struct blob_file *file = STATE_OF(call, struct blob_file);
    call_find_entries(call, file->ref, &file->entry, 1);
    return then(read_blob);
}

static struct next set_response(struct call *call)
{
    const struct blob_file *file = STATE_OF(call, struct blob_file);
    *file->response = (struct response){file->outcome};
    if (!file->outcome.error)
        file->response->outcome.status = has_content(&file->entry) ? HTTP_STATUS_OK : HTTP_STATUS_NOT_FOUND;
    return done();
}

static struct next read_as_blob(struct call *call)
{
    struct blob_file *file = STATE_OF(call, struct blob_file);
    call_spawn(call, find_entry, file, file->request.optional ? &file->outcome : NULL);
    return then(set_response);
}

void call_fetch_file(struct call *call, const char *ref, const char *path, struct request request,
                     struct response *response)
{
    if (*path == ':') {
        call_spawn(call, read_as_blob,
                   ARENA_MAKE(call->arena, struct blob_file, ref, {str_of(path)}, request, response), NULL);
        return;
    }
    request.vars = VARS({"ref", ref}, {"path", path});
    request.tolerate = HTTP_STATUS_NOT_FOUND;
    call_fetch(call, &request, response);
}

static bool keep_text(void *context, struct str bytes)
{
    const struct file_text *file = context;
    buf_add(file->text, bytes);
    return file->text->len <= file->max_bytes;
}

void call_read_file(struct call *call, struct file_text *file)
{
    static const struct sink sink = {.on_data = keep_text};
    file->text = arena_buf(call->arena);
    call_fetch_file(call, file->commit, file->path,
                    (struct request){ENDPOINT_RAW_FILE, .sink = &sink, .context = file, .optional = file->optional},
                    &file->response);
}

bool file_exists(const struct response *response)
{
    return response->outcome.status != HTTP_STATUS_NOT_FOUND;
}
