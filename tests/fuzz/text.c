/* The readers of files and of what people write. Sections: a text, and a pattern. */
#include <inttypes.h>

#include "base/timestamp.h"
#include "base/utf8.h"
#include "support/fuzz.h"
#include "text/compact.h"
#include "text/escape.h"
#include "text/glob.h"
#include "text/grep.h"
#include "text/line_window.h"

#define FIRST_YEAR_BEGINS INT64_C(-62135596800)

/* Following the pages gives the text back. */
static void check_pages(struct arena *arena, struct str text)
{
    struct buf *joined = arena_buf(arena);
    for (struct line_range range = {1, .budget = ESCAPE_MAX_UNIT + fuzz_pick(text.len + 1)}; range.start_line > 0;) {
        struct line_window *window = line_window_new(arena, range);
        for (struct str rest = text; rest.len > 0 && line_window_feed(window, fuzz_piece(arena, &rest, true));)
            continue;
        line_window_finish(window);
        if (window->binary)
            return;
        struct buf *shown = arena_buf(arena);
        escape_add(shown, window->text);
        REQUIRE(shown->len <= range.budget && utf8_valid(buf_str(shown)));
        REQUIRE(window->text.len > 0 || window->next_line == 0);
        buf_add(joined, window->text);
        range.start_line = window->next_line;
        range.offset = window->next_offset;
    }
    REQUIRE(str_equal(buf_str(joined), text));
}

static void on_match(void *out, const struct grep_match *match)
{
    REQUIRE(match->found.column <= match->found.line.len);
    buf_printf(out, "%" PRId64 ":", match->number);
    buf_add(out, match->before);
    buf_add(out, match->found.line);
    buf_add(out, match->after);
}

/* NULL unless the whole text was searched. */
static const struct buf *search(struct arena *arena, struct str text, struct pattern *pattern, bool split)
{
    struct buf *out = arena_buf(arena);
    struct grep grep = {pattern, 1, on_match, out, arena_buf(arena)};
    enum grep_verdict verdict = GREP_SEARCHED;
    while (text.len > 0 && verdict == GREP_SEARCHED) {
        struct str piece = fuzz_piece(arena, &text, split);
        verdict = grep_feed(&grep, piece, text.len == 0);
        while (verdict == GREP_PAUSED)
            verdict = grep_resume(&grep);
    }
    return verdict == GREP_SEARCHED ? out : NULL;
}

static void check_search(struct arena *arena, struct str text, struct str query)
{
    const char *error = NULL;
    struct pattern *pattern = pattern_new(arena, query, (unsigned)fuzz_pick(4), &error);
    REQUIRE(pattern || error);
    const struct buf *whole = pattern ? search(arena, text, pattern, false) : NULL;
    const struct buf *split = whole ? search(arena, text, pattern, true) : NULL;
    REQUIRE(!split || str_equal(buf_str(whole), buf_str(split)));
}

void fuzz_one(struct arena *arena, struct str input)
{
    struct str text = fuzz_section(arena, &input), query = fuzz_section(arena, &input);
    check_pages(arena, text);
    if (query.len > 0)
        check_search(arena, text, query);
    bool is_path = text.len > 0 && !str_starts(text, "/") && !str_starts(text, "./") && !str_ends(text, "/");
    REQUIRE(glob_match(query, text) || !is_path || !str_equal(query, text));
    struct buf *compact = arena_buf(arena);
    compact_markdown(compact, text);
    REQUIRE(utf8_valid(buf_str(compact)) || !utf8_valid(text));
    int64_t seconds, again;
    /* A zone can carry a date out of the years that have four digits. */
    if (timestamp_parse(query, &seconds) && !str_starts(query, "9999") && seconds > FIRST_YEAR_BEGINS)
        REQUIRE(timestamp_parse(str_of(timestamp_format(arena, seconds)), &again) && again == seconds);
}
