/*  read the file by the ref's name, and resolve the ref --> (if that cannot be trusted) read it at the commit
 *      --> (if the reply does not say what it is) look it up in the tree --> (a pointer) read it from LFS --> answer */
#include "ops/files.h"
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "ops/blobs.h"
#include "ops/refs.h"
#include "ops/windows.h"
#include "text/images.h"
#include "text/lines.h"
#include "tools/catalog.h"

/* Enough for a link's target or an LFS pointer. */
#define START_BYTES (4 * KIB)

struct file {
    struct arena *arena;
    const char *commit, *read_at;
    struct tree_entry entry;
    struct tree_entry listed; /* under a name that was given */
    bool in_lfs;

    /* Of the latest read. */
    struct response response;
    struct line_window *window;
    struct buf *start; /* the first bytes; of an image, all that may be shown */
    size_t image_budget;
    int64_t size; /* -1 when unknown */
};

static bool on_head(void *context, const struct http_response *response)
{
    struct file *file = context;
    file->size = response->length;
    if (file->in_lfs)
        return true;
    struct str type = http_header(&response->headers, "x-gitea-object-type");
    file->entry.sha = type.len > 0 ? blob_sha_in(file->arena, response) : NULL;
    file->entry.kind = str_is(type, "symlink") ? ENTRY_SYMLINK : ENTRY_FILE;
    return true;
}

static bool on_data(void *context, struct str bytes)
{
    struct file *file = context;
    bool wants_lines = line_window_feed(file->window, bytes);
    if (file->start->len < START_BYTES || image_type(buf_str(file->start)))
        buf_add(file->start, bytes);
    bool may_fit = MAX(file->size, (int64_t)file->start->len) <= (int64_t)file->image_budget;
    bool is_image = image_type(buf_str(file->start));
    if (is_image && !may_fit)
        file->start->len = MIN(file->start->len, START_BYTES);
    return wants_lines || file->start->len < START_BYTES || (is_image && may_fit);
}

static void read_file(struct call *call, const char *commit, enum endpoint_id endpoint)
{
    static const struct sink sink = {on_head, on_data};
    struct file *file = STATE_OF(call, struct file);
    file->read_at = commit;
    file->window = call_line_window(call);
    file->start->len = 0;
    call_fetch_file(call, commit, file->entry.path.data, (struct request){endpoint, .sink = &sink, .context = file},
                    &file->response);
}

static bool is_pinned(const struct file *file)
{
    return strcmp(file->read_at, file->commit) == 0;
}

static struct next complete_entry(struct call *call);

static struct next read_at_commit(struct call *call)
{
    read_file(call, STATE_OF(call, struct file)->commit, call->tool->endpoint);
    return then(complete_entry);
}

static struct buf *open_header(struct call *call)
{
    const struct file *file = STATE_OF(call, struct file);
    struct buf *out = reply_open(call);
    json_put_str(out, "path", file->entry.path);
    json_put_cstr(out, "sha", file->entry.sha);
    return out;
}

static struct next answer_image(struct call *call, const char *type)
{
    const struct file *file = STATE_OF(call, struct file);
    struct buf *out = &call->reply->head;
    json_put_cstr(out, "media_type", type);
    if (file->entry.size <= file->image_budget) {
        buf_add(reply_body(call), buf_str(file->start));
        call->reply->image_type = type;
        return reply_close(call);
    }
    json_put_flag(out, "binary", true);
    json_put_cstr(out, "note",
                  file->entry.size <= call->engine->config->max_file_bytes
                      ? "To see this image, set max_bytes to its size."
                      : "This image is too large to show.");
    return reply_close(call);
}

static struct next answer_content(struct call *call)
{
    const struct file *file = STATE_OF(call, struct file);
    struct str start = buf_str(file->start);
    if (!file_exists(&file->response) || is_lfs_pointer(start))
        return call_fail(call, "%s is kept in Git LFS, and the forge does not have its content.",
                         quoted(call->arena, file->entry.path));
    struct buf *out = open_header(call);
    json_put_size(out, "size", file->entry.size);
    json_put_flag(out, "lfs", file->in_lfs);
    if (file->window->binary && image_type(start))
        return answer_image(call, image_type(start));
    /* A push can come between the read and the resolution. The next part is of the commit, and notices that. */
    uint32_t fingerprint = (uint32_t)hash_text(str_of(file->entry.sha));
    if (call->cursor.fingerprint && call->cursor.fingerprint != fingerprint)
        return call_fail(call, "The file is not the one that the last part was of. Start again without cursor.");
    call->cursor.fingerprint = is_pinned(file) ? 0 : fingerprint;
    return reply_lines(call, file->window, pin_argument(call, "ref", file->commit));
}

static struct next read_from_lfs(struct call *call)
{
    struct file *file = STATE_OF(call, struct file);
    file->entry.size = (size_t)lfs_pointer_size(buf_str(file->start));
    file->in_lfs = true;
    read_file(call, file->commit, ENDPOINT_MEDIA_FILE);
    return then(answer_content);
}

static struct next answer_entry(struct call *call)
{
    const struct file *file = STATE_OF(call, struct file);
    enum entry_kind kind = file->entry.kind;
    const char *path = quoted(call->arena, file->entry.path);
    if (kind == ENTRY_DIRECTORY)
        return call_fail(call, "%s is a directory. See what it holds with list_directory.", path);
    if (file->entry.blocked_by.len > 0)
        return call_fail(call, "There is no file %s: %s is a file, link or submodule, not a directory.", path,
                         quoted(call->arena, file->entry.blocked_by));
    if (!file_exists(&file->response) && kind != ENTRY_ABSENT && kind != ENTRY_SUBMODULE && !is_pinned(file))
        return then(read_at_commit);
    if (!file_exists(&file->response) && kind != ENTRY_SUBMODULE)
        return call_fail(
            call, "%s has no file %s at %s.%s Look for it with list_directory or search_code.", call_repository(call),
            path, arg(call, "ref") ? quoted(call->arena, arg_str(call, "ref")) : "the default branch",
            str_trim(file->entry.path).len < file->entry.path.len ? " Spaces around a path are part of it." : "");
    if (kind != ENTRY_SYMLINK && kind != ENTRY_SUBMODULE)
        return is_lfs_pointer(buf_str(file->start)) ? then(read_from_lfs) : then(answer_content);
    struct buf *out = open_header(call);
    json_put_cstr(out, "type", entry_kind_name(kind));
    json_put_str(out, "target", str_head(buf_str(file->start), START_BYTES));
    return reply_close(call);
}

/* Gitea serves the default branch for a name that it does not recognise, such as a short SHA, and can take the start of
 * the path for part of the name. So what is read by a name counts only if the tree under that name has the same blob.
 */
static bool is_trusted(const struct call *call, const struct file *file)
{
    return file->entry.sha && (!arg(call, "ref") || str_is(str_of(file->listed.sha), file->entry.sha)) &&
           !is_lfs_pointer(buf_str(file->start));
}

static struct next complete_entry(struct call *call)
{
    struct file *file = STATE_OF(call, struct file);
    if (file_exists(&file->response) && !is_pinned(file) && !is_trusted(call, file))
        return then(read_at_commit);
    if (!file->window->stopped)
        file->size = (int64_t)file->window->bytes_seen;
    if (file_exists(&file->response) && file->entry.sha && file->size >= 0)
        file->entry.size = (size_t)file->size;
    else
        call_find_entries(call, file->commit, &file->entry, 1);
    return then(answer_entry);
}

static struct next get_file_content(struct call *call)
{
    struct file *file = CALL_STATE(call, struct file);
    *file = (struct file){call->arena, .entry = {arg_str(call, "path"), .may_be_absent = true},
                          .start = arena_buf(call->arena),
                          .image_budget = call_budget(call, call->engine->config->max_file_bytes)};
    const char *ref = arg_cstr(call, "ref");
    call_resolve_ref(call, ref, &file->commit);
    read_file(call, ref ? ref : "HEAD", call->tool->endpoint);
    file->listed.path = file->entry.path;
    if (ref && !is_full_sha(str_of(ref)))
        call_find_entries(call, ref, &file->listed, 1);
    return then(complete_entry);
}

static const struct tool tools[] = {
    {
        .name = "get_file_content",
        .summary = "Read a file of any size, or a range of its lines. Shows images too.",
        .keywords = "source code readme contents open cat lines",
        .listed = true,
        .required = PARAMS(&param_file_path),
        .optional = PARAMS(&param_unprepared_ref, LINE_WINDOW_PARAMS, &param_max_bytes),
        .endpoint = ENDPOINT_RAW_FILE,
        .start = get_file_content,
    },
};

const struct tool_group tools_files = TOOL_GROUP("code", tools);
