#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "ops/refs.h"
#include "ops/trees.h"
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
    /* The tag is the blob's SHA, unless a proxy has changed it. */
    struct str tag = http_header(&response->headers, "etag"),
               type = http_header(&response->headers, "x-gitea-object-type");
    str_cut(&tag, '"');
    tag = str_cut(&tag, '"');
    file->entry.sha = is_full_sha(tag) && type.len > 0 ? arena_cstr(file->arena, tag) : NULL;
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
    call_fetch(call,
               &(struct request){endpoint, VARS({"ref", commit}), .sink = &sink, .context = file,
                                 .tolerate = HTTP_STATUS_NOT_FOUND},
               &file->response);
}

static bool was_found(const struct file *file)
{
    return file->response.outcome.status != HTTP_STATUS_NOT_FOUND;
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
    if (!was_found(file) || is_lfs_pointer(start))
        return call_fail(call, "%s is kept in Git LFS, and the forge does not have its content.",
                         quoted(call->arena, file->entry.path));
    struct buf *out = open_header(call);
    json_put_size(out, "size", file->entry.size);
    json_put_flag(out, "lfs", file->in_lfs);
    if (file->window->binary && image_type(start))
        return answer_image(call, image_type(start));
    return reply_lines(call, file->window, pin_argument(call, "ref", file->commit));
}

static struct next read_from_lfs(struct call *call)
{
    struct file *file = STATE_OF(call, struct file);
    int64_t size = 0;
    for (struct str lines = buf_str(file->start); lines.len > 0;) {
        struct str line = str_cut(&lines, '\n');
        if (str_take_prefix(&line, "size "))
            str_to_int(line, &size);
    }
    file->entry.size = (size_t)MAX(size, 0);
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
    if (!was_found(file) && kind != ENTRY_SUBMODULE)
        return call_fail(call, "%s has no file %s at %s. Look for it with list_directory or search_code.",
                         call_repository(call), path,
                         arg(call, "ref") ? quoted(call->arena, arg_str(call, "ref")) : "the default branch");
    if (kind != ENTRY_SYMLINK && kind != ENTRY_SUBMODULE)
        return then(is_lfs_pointer(buf_str(file->start)) ? read_from_lfs : answer_content);
    struct buf *out = open_header(call);
    json_put_cstr(out, "type", entry_kind_name(kind));
    json_put_str(out, "target", str_head(buf_str(file->start), START_BYTES));
    return reply_close(call);
}

static struct next complete_entry(struct call *call)
{
    struct file *file = STATE_OF(call, struct file);
    if (!file->read_at || strcmp(file->read_at, file->commit) != 0) {
        read_file(call, file->commit, call->tool->endpoint);
        return then(complete_entry);
    }
    if (!file->window->stopped)
        file->size = (int64_t)file->window->bytes_seen;
    if (was_found(file) && file->entry.sha && file->size >= 0)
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
    call_resolve_ref(call, arg_cstr(call, "ref"), &file->commit);
    /* What looks like a commit's SHA is read at once, and kept if it turns out to be one. */
    if (is_full_sha(arg_str(call, "ref")))
        read_file(call, arg_cstr(call, "ref"), call->tool->endpoint);
    return then(complete_entry);
}

static const struct param param_at = {"ref", .description = "Branch, tag or commit"};

static const struct tool tools[] = {
    {
        .name = "get_file_content",
        .summary = "Read a file of any size, or a range of its lines. Shows images too.",
        .listed = true,
        .required = PARAMS(&param_file_path),
        .optional = PARAMS(&param_at, LINE_WINDOW_PARAMS, &param_max_bytes),
        .endpoint = ENDPOINT_RAW_FILE,
        .start = get_file_content,
    },
};

const struct tool_group tools_files = TOOL_GROUP("code", tools);
