/* Every byte of a diff reaches the handler once, and its pages fit, end, and do not depend on how it is split. */
#include "text/diff.h"

#include <inttypes.h>

#include "support/fuzz.h"
#include "text/diff_window.h"
#include "text/escape.h"

enum { LEAST_BUDGET = 256, MAX_PAGES = 6 };

struct reading {
    struct buf *bytes, *events;
};

static void on_file(void *context, const struct diff_file *file)
{
    const struct reading *reading = context;
    REQUIRE(file->offset == reading->bytes->len);
    buf_add(reading->bytes, file->header);
    buf_printf(reading->events, "%.*s %.*s %d %d\n", STR_ARG(file->path), STR_ARG(file->old_path), file->status,
               file->binary);
}

static void on_line(void *context, const struct diff_file *file, const struct diff_line *line)
{
    (void)file;
    const struct reading *reading = context;
    REQUIRE(line->offset == reading->bytes->len);
    buf_add(reading->bytes, line->raw);
    if (line->kind != DIFF_REST)
        buf_printf(reading->events, "%d %" PRId64 " %" PRId64 "\n", line->kind, line->old_number, line->new_number);
}

static struct str parse(struct arena *arena, struct str diff, bool split)
{
    static const struct diff_handler handler = {on_file, on_line};
    struct reading reading = {arena_buf(arena), arena_buf(arena)};
    struct diff_parser *parser = diff_parser_new(arena, &handler, &reading);
    for (struct str rest = diff; rest.len > 0;)
        diff_parser_feed(parser, fuzz_piece(arena, &rest, split));
    diff_parser_finish(parser);
    REQUIRE(str_equal(buf_str(reading.bytes), diff));
    return buf_str(reading.events);
}

static const struct diff_page *read_page(struct arena *arena, struct str diff, const struct diff_choice *choice,
                                         bool split)
{
    struct diff_window *window = diff_window_new(arena, choice);
    while (diff.len > 0 && diff_window_feed(window, fuzz_piece(arena, &diff, split)))
        continue;
    return diff_window_finish(window);
}

void fuzz_one(struct arena *arena, struct str input)
{
    struct str diff = fuzz_stretch(arena, input, DIFF_MAX_LINE + 8);
    REQUIRE(str_equal(parse(arena, diff, false), parse(arena, diff, true)));
    struct diff_choice choice = {LEAST_BUDGET + fuzz_pick(KIB),
                                 fuzz_pick(4) ? NULL : json_parse(arena, STR("[\"*.c\"]"), NULL)};
    for (int pages = 0; pages < MAX_PAGES; pages++) {
        const struct diff_page *page = read_page(arena, diff, &choice, false),
                               *again = read_page(arena, diff, &choice, true);
        REQUIRE(str_equal(page->text, again->text) && page->more == again->more);
        REQUIRE(!page->changed && !page->beyond_end);
        struct buf *shown = arena_buf(arena);
        escape_add(shown, page->text);
        REQUIRE(shown->len <= choice.budget);
        require_json(arena, str_of(arena_printf(arena, "[%.*s]", STR_ARG(page->statistics))));
        if (!page->more)
            break;
        REQUIRE(page->next.offset == again->next.offset && page->next.fingerprint == again->next.fingerprint);
        REQUIRE(page->next.offset > choice.from.offset || page->next.generated > choice.from.generated ||
                page->statistics.len > 0);
        choice.from = page->next;
    }
}
