#include "ops/files.h"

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
    call_fetch(call,
               &(struct request){ENDPOINT_RAW_FILE, VARS({"ref", file->commit}, {"path", file->path}), .sink = &sink,
                                 .context = file, .optional = file->optional, .tolerate = HTTP_STATUS_NOT_FOUND},
               &file->response);
}

bool file_exists(const struct file_text *file)
{
    return file->response.outcome.status != HTTP_STATUS_NOT_FOUND;
}
