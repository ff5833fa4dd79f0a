/* A view gives valid JSON, the same however the document is split, and only for a document that is JSON. */
#include <inttypes.h>

#include "base/view.h"
#include "support/fuzz.h"

static const struct view inner = VIEW({"id", FIELD_ID}, {"user.login"}, {"ok", FIELD_ZERO});
static const struct view outer = VIEW({"id", FIELD_ID}, {"user.login"}, {"labels.name"}, {"head.sha", .as = "head_sha"},
                                      {"head.repo.name", .as = "head_repo"}, {"due", FIELD_TIME}, {"ok", FIELD_ZERO},
                                      {"any"}, {"steps", .view = &inner}, {"message", .convert = convert_first_line});

struct rows {
    struct arena *arena;
    struct buf *out;
};

static void on_row(void *context, struct str row)
{
    const struct rows *rows = context;
    REQUIRE(!str_contains(row, "\n"));
    require_json(rows->arena, row);
    buf_add(rows->out, row);
}

/* Empty if the document is refused. */
static struct str apply(struct arena *arena, struct str input, struct view_options options, bool split)
{
    struct rows rows = {arena, arena_buf(arena)};
    options.context = &rows;
    options.out = options.on_row ? arena_buf(arena) : rows.out;
    struct view_reader reader;
    view_reader_init(&reader, &options);
    bool sound = true;
    while (sound && input.len > 0)
        sound = view_reader_feed(&reader, fuzz_piece(arena, &input, split));
    sound = sound && view_reader_finish(&reader);
    REQUIRE(sound || *view_reader_error(&reader));
    if (sound && !options.on_row)
        require_json(arena, buf_str(rows.out));
    buf_printf(rows.out, " of %" PRId64, reader.total);
    view_reader_free(&reader);
    return sound ? buf_str(rows.out) : STR("");
}

static struct str written(struct arena *arena, const struct json *value)
{
    struct buf *out = arena_buf(arena);
    json_add(out, value);
    return buf_str(out);
}

void fuzz_one(struct arena *arena, struct str input)
{
    const struct json *tree = json_parse(arena, input, NULL);
    if (tree) {
        struct str text = written(arena, tree);
        REQUIRE(str_equal(text, written(arena, require_json(arena, text))));
    }
    field_set fields = fuzz_pick(2) ? FIELDS_ALL : fuzz_pick((size_t)1 << outer.count);
    const struct view_options ways[] = {{&outer, fields}, {&outer, fields, on_row, .rows_key = "rows"}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct str result = apply(arena, input, ways[i], false);
        REQUIRE(str_equal(result, apply(arena, input, ways[i], true)));
        REQUIRE(tree || result.len == 0);
    }
}
