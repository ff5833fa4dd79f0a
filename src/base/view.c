#include "base/view.h"

#include "base/json_write.h"

enum frame_kind {
    FRAME_ENVELOPE, /* the object around a list */
    FRAME_ROWS,     /* the list's array */
    FRAME_FIELDS,   /* an object whose keys are matched against paths */
    FRAME_ELEMENTS, /* an array that a path crosses or ends at */
    FRAME_COPY,     /* a container kept whole */
};

struct str field_name(const struct field *field)
{
    return field->as ? str_of(field->as) : (struct str){field->path, strcspn(field->path, ".")};
}

field_set view_fields_with(const struct view *view, unsigned flags)
{
    field_set fields = 0;
    for (size_t i = 0; i < view->count; i++)
        if (view->fields[i].flags & flags)
            fields |= (field_set)1 << i;
    return fields;
}

field_set view_field_named(const struct view *view, struct str name)
{
    field_set fields = 0;
    for (size_t i = 0; i < view->count && name.len > 0; i++) {
        const struct field *field = &view->fields[i];
        if (*(field->as ? field->as : field->path) == *name.data && str_equal(field_name(field), name))
            fields |= (field_set)1 << i;
    }
    return fields;
}

struct str convert_first_line(struct str text, struct buf *scratch)
{
    (void)scratch;
    return str_trim(str_cut(&text, '\n'));
}

static bool is_container(enum json_type type)
{
    return type == JSON_ARRAY || type == JSON_OBJECT;
}

static bool skip(struct view_reader *reader, enum json_type type)
{
    reader->skipping += is_container(type);
    return true;
}

static bool mismatch(struct view_reader *reader, const char *what)
{
    reader->mismatch = what;
    return false;
}

static void add_name(struct buf *out, const struct field *field)
{
    json_open(out, '"');
    buf_add(out, field_name(field));
    buf_add(out, STR("\":"));
}

/* Enters a container. With a closer it is written too, under the name of `named` if that is given. */
static bool push(struct view_reader *reader, struct view_frame frame, const struct field *named)
{
    struct buf *out = reader->options.out;
    frame.undo_to = out->len;
    if (named)
        add_name(out, named);
    if (frame.closer)
        json_open(out, frame.closer == '}' ? '{' : '[');
    frame.content_at = out->len;
    reader->frames[reader->depth++] = frame;
    return true;
}

static bool push_object(struct view_reader *reader, const struct view *view, field_set fields,
                        const struct field *named)
{
    if (view->count < 64)
        fields &= ((field_set)1 << view->count) - 1;
    return push(reader, (struct view_frame){FRAME_FIELDS, '}', .view = view, .fields = fields}, named);
}

static bool copy_value(struct view_reader *reader, enum json_type type, struct str text, const struct field *named)
{
    struct buf *out = reader->options.out;
    if (is_container(type))
        return push(reader, (struct view_frame){FRAME_COPY, .closer = type == JSON_OBJECT ? '}' : ']'}, named);
    if (named)
        add_name(out, named);
    if (type == JSON_STRING)
        json_add_str(out, text);
    else
        json_add_raw(out, text);
    return true;
}

static bool is_empty(const struct field *field, enum json_type type, struct str text)
{
    switch (type) {
    case JSON_NULL:
        return true;
    case JSON_BOOL:
    case JSON_NUMBER:
        return !(field->flags & FIELD_ZERO) && (str_is(text, "false") || str_is(text, "0"));
    case JSON_STRING:
        return text.len == 0 || ((field->flags & FIELD_TIME) && strncmp(text.data, "1971", MIN(text.len, 4)) < 0);
    default:
        return false;
    }
}

/* A value that the paths of `fields` lead to or through, `path_at` bytes along them. */
static bool on_field_value(struct view_reader *reader, const struct view_frame *parent, field_set fields,
                           size_t path_at, enum json_type type, struct str text)
{
    const struct field *field = &parent->view->fields[__builtin_ctzll(fields)];
    const struct field *named = parent->keyless ? NULL : field;
    bool arrived = field->path[path_at] == '\0';
    if (type == JSON_ARRAY && (!arrived || field->view)) {
        fields &= ~(fields - 1);
        return push(reader, (struct view_frame){FRAME_ELEMENTS, ']', true, parent->view, fields, .path_at = path_at},
                    named);
    }
    if (!arrived) {
        struct view_frame inner = {FRAME_FIELDS, 0, parent->keyless, parent->view, fields, .path_at = path_at + 1};
        return type != JSON_OBJECT || push(reader, inner, NULL);
    }
    if (type == JSON_OBJECT && field->view)
        return push_object(reader, field->view, FIELDS_ALL, named);
    if (type == JSON_STRING && field->convert) {
        reader->scratch.len = 0;
        text = field->convert(text, &reader->scratch);
    }
    return is_empty(field, type, text) || copy_value(reader, type, text, named);
}

static bool on_rows(struct view_reader *reader, enum json_type type)
{
    reader->found_rows = true;
    if (type == JSON_ARRAY)
        return push(reader, (struct view_frame){.kind = FRAME_ROWS}, NULL);
    return type == JSON_NULL || mismatch(reader, "it is not a list");
}

static bool on_root(struct view_reader *reader, enum json_type type)
{
    const struct view_options *options = &reader->options;
    if (!options->on_row)
        return type == JSON_OBJECT ? push_object(reader, options->view, options->fields, NULL)
                                   : mismatch(reader, "it is not an object");
    if (type == JSON_OBJECT && options->rows_key)
        return push(reader, (struct view_frame){.kind = FRAME_ENVELOPE}, NULL);
    return on_rows(reader, type);
}

static bool on_value(void *context, enum json_type type, struct str text)
{
    struct view_reader *reader = context;
    if (reader->skipping)
        return skip(reader, type);
    if (reader->depth == 0)
        return on_root(reader, type);
    const struct view_frame *frame = &reader->frames[reader->depth - 1];
    switch ((enum frame_kind)frame->kind) {
    case FRAME_FIELDS:
        if (!reader->matched)
            return skip(reader, type);
        return on_field_value(reader, frame, reader->matched, reader->matched_to, type, text);
    case FRAME_ELEMENTS:
        return on_field_value(reader, frame, frame->fields, frame->path_at, type, text);
    case FRAME_COPY:
        return copy_value(reader, type, text, NULL);
    case FRAME_ROWS:
        if (type != JSON_OBJECT)
            return type == JSON_NULL || mismatch(reader, "a row is not an object");
        return push_object(reader, reader->options.view, reader->options.fields, NULL);
    case FRAME_ENVELOPE:
        if (reader->envelope_key == VIEW_KEY_ROWS)
            return on_rows(reader, type);
        if (reader->envelope_key == VIEW_KEY_TOTAL && type == JSON_NUMBER)
            str_to_int(text, &reader->total);
        break;
    }
    return skip(reader, type);
}

static field_set match_key(const struct view_frame *frame, struct str key)
{
    field_set matched = 0;
    for (field_set rest = key.len > 0 ? frame->fields : 0; rest; rest &= rest - 1) {
        int index = __builtin_ctzll(rest);
        const char *path = frame->view->fields[index].path + frame->path_at;
        if (path[0] != key.data[0])
            continue;
        size_t same = 0;
        while (same < key.len && path[same] == key.data[same] && path[same] != '\0' && path[same] != '.')
            same++;
        if (same == key.len && (path[same] == '\0' || path[same] == '.'))
            matched |= (field_set)1 << index;
    }
    return matched;
}

static bool on_key(void *context, struct str key)
{
    struct view_reader *reader = context;
    if (reader->skipping)
        return true;
    const struct view_frame *frame = &reader->frames[reader->depth - 1];
    reader->found_key = true;
    if (frame->kind == FRAME_FIELDS) {
        reader->matched = match_key(frame, key);
        reader->matched_to = frame->path_at + key.len;
    } else if (frame->kind == FRAME_COPY) {
        json_key_escaped(reader->options.out, key);
    } else {
        reader->envelope_key = str_is(key, reader->options.rows_key) ? VIEW_KEY_ROWS
                               : str_is(key, "total_count")          ? VIEW_KEY_TOTAL
                                                                     : VIEW_KEY_OTHER;
    }
    return true;
}

static bool on_close(void *context)
{
    struct view_reader *reader = context;
    if (reader->skipping) {
        reader->skipping--;
        return true;
    }
    const struct view_frame *frame = &reader->frames[--reader->depth];
    if (!frame->closer)
        return true;
    struct buf *out = reader->options.out;
    const struct view_frame *parent = reader->depth > 0 ? frame - 1 : NULL;
    bool is_row = parent && parent->kind == FRAME_ROWS;
    if (out->len == frame->content_at && parent && !is_row && parent->kind != FRAME_COPY)
        out->len = frame->undo_to;
    else
        json_close(out, frame->closer);
    if (is_row) {
        reader->options.on_row(reader->options.context, str_skip(buf_str(out), frame->undo_to));
        out->len = frame->undo_to;
    }
    return true;
}

static bool ignores_value(void *context)
{
    const struct view_reader *reader = context;
    return reader->skipping ||
           (reader->depth > 0 && reader->frames[reader->depth - 1].kind == FRAME_FIELDS && !reader->matched);
}

void view_reader_init(struct view_reader *reader, const struct view_options *options)
{
    static const struct json_handler handler = {on_value, on_key, on_close, ignores_value};
    memset(reader, 0, offsetof(struct view_reader, frames));
    reader->options = *options;
    reader->total = -1;
    json_events_init(&reader->events, &handler, reader, false);
}

bool view_reader_feed(struct view_reader *reader, struct str chunk)
{
    return json_events_feed(&reader->events, chunk);
}

bool view_reader_finish(struct view_reader *reader)
{
    if (!json_events_finish(&reader->events, STR("")))
        return false;
    return !reader->options.on_row || reader->found_rows || mismatch(reader, "it is not a list");
}

const char *view_reader_error(const struct view_reader *reader)
{
    return reader->mismatch ? reader->mismatch : reader->events.cause;
}

void view_reader_free(struct view_reader *reader)
{
    json_events_free(&reader->events);
    buf_free(&reader->scratch);
}
