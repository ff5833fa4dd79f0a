/* Prints every dialect's endpoint table as JSON, for the tests that compare them with the API descriptions. */
#include <inttypes.h>
#include <stdio.h>

#include "base/json_write.h"
#include "forge/dialect.h"

static void add_field_paths(struct arena *arena, struct buf *out, const struct view *view, const char *prefix)
{
    for (size_t i = 0; view && i < view->count; i++) {
        const struct field *field = &view->fields[i];
        json_add_cstr(out, arena_printf(arena, "%s%s", prefix, field->path));
        add_field_paths(arena, out, field->view, arena_printf(arena, "%s%s.", prefix, field->path));
    }
}

static void add_version(struct buf *out, const char *key, struct forge_version version)
{
    if (version.major) {
        json_open_at(out, key, '[');
        buf_printf(out, "%" PRId64 ",%" PRId64 "]", version.major, version.minor);
    }
}

static void add_endpoints(struct arena *arena, struct buf *out)
{
    json_open(out, '[');
    for (enum forge_kind kind = FORGE_UNKNOWN + 1; kind <= FORGE_GITLAB; kind++) {
        row_each (row, dialect_of(kind)) {
            json_open(out, '{');
            json_put_cstr(out, "forge", forge_kind_names[kind]);
            json_put_int(out, "id", row->id);
            json_put_cstr(out, "method", llhttp_method_name(row->method));
            json_put_cstr(out, "path", row->path);
            add_version(out, "since", row->since);
            add_version(out, "until", row->until);
            json_put_cstr(out, "rows_key", row->paging.rows_key);
            json_put_flag(out, "encodes", row->encode != NULL);
            json_put_flag(out, "fails_closed",
                          !endpoint_model(row->id)->repository_field &&
                              !endpoint_is_of_repository(endpoint_model(row->id)));
            json_open_at(out, "fields", '[');
            add_field_paths(arena, out, row->view, "");
            json_close(out, ']');
            json_close(out, '}');
        }
    }
    json_close(out, ']');
}

int main(void)
{
    struct arena arena = {0};
    struct buf *out = arena_buf(&arena);
    add_endpoints(&arena, out);
    int status = puts(buf_cstr(out)) == EOF;
    arena_free(&arena);
    return status;
}
