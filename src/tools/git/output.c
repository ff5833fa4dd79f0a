#include "tools/git/output.h"

#include "base/json_write.h"
#include "engine/reply.h"

/* For the members beside the rows. */
enum { HEADER_SHARE = 8 };

bool field_gather(struct buf *field, struct str *bytes)
{
    size_t available = bytes->len;
    struct str part = str_cut(bytes, '\0');
    buf_add(field, str_head(part, MAX_FIELD_BYTES - field->len));
    buf_cstr(field);
    return part.len < available;
}

static bool on_output(void *context, struct str bytes)
{
    struct fields *fields = context;
    while (field_gather(fields->partial, &bytes)) {
        if (!fields->on_field(fields, buf_str(fields->partial)))
            return false;
        fields->partial->len = 0;
    }
    return true;
}

void call_git_fields(struct call *call, const char *const *arguments, struct fields *fields,
                     bool (*on_field)(struct fields *fields, struct str field))
{
    fields->git.on_output = on_output;
    fields->git.context = fields;
    fields->on_field = on_field;
    fields->partial = arena_buf(call->arena);
    call_git(call, GIT_READ, arguments, STR(""), &fields->git);
}

void row_window_init(struct call *call, struct row_window *window)
{
    size_t budget = call_budget(call, call->engine->config->max_diff_bytes);
    *window = (struct row_window){arena_buf(call->arena), arena_buf(call->arena), (int64_t)call->cursor.position,
                                  .budget = budget - budget / HEADER_SHARE};
    json_open(window->row, '{');
}

void row_window_add(struct row_window *window)
{
    json_close(window->row, '}');
    if (window->seen++ >= window->skip && !window->full) {
        window->full = window->count > 0 && window->kept->len + window->row->len > window->budget;
        if (!window->full) {
            buf_join(window->kept, ",", buf_str(window->row));
            window->count++;
        }
    }
    window->row->len = 0;
    json_open(window->row, '{');
}

struct next reply_rows(struct call *call, const struct row_window *window)
{
    struct buf *out = &call->reply->head;
    json_put_int(out, "count", window->count);
    json_open_at(out, "items", '[');
    buf_add(out, buf_str(window->kept));
    json_close(out, ']');
    if (window->full && call->tool->effect == EFFECT_READ)
        reply_next(call, NULL, &(struct cursor){(uint64_t)(window->skip + window->count)});
    return reply_close(call);
}
