#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "text/log_grep.h"
#include "text/log_window.h"

#define STAMP "2026-03-04T05:06:07.1234567Z "

static struct arena arena;

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

/* Feeds `log` in two parts, and returns the reader's count of lines. */
static int64_t read_split(struct log_reader reader, struct str log, size_t split)
{
    if (log_reader_feed(&reader, str_head(log, split)) && log_reader_feed(&reader, str_skip(log, split)))
        log_reader_finish(&reader);
    log_reader_free(&reader);
    return reader.lines;
}

static struct log_range read_range(struct str log, size_t split, int64_t line, size_t byte, size_t budget)
{
    struct log_range range = {line, byte, budget, arena_buf(&arena)};
    read_split((struct log_reader){log_range_add, &range}, log, split);
    return range;
}

static void cleans_as_a_terminal_would(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {STAMP "plain\n" STAMP "\n" STAMP "\tlast", "plain\n\n\tlast\n"},
        {"\xef\xbb\xbf" STAMP "one\r\n\xef\xbb\xbf" STAMP "two\r\n", "one\ntwo\n"},
        {STAMP STAMP "the program's own\n", STAMP "the program's own\n"},
        {"2026-03-04T05:06:07.123456Z 01O out\n2026-03-04T05:06:07.123456Z 00E+more\n", "out\nmore\n"},
        {STAMP "01O is text here\n", "01O is text here\n"},
        {"2026-03-04T05:06:07.123Z its own time\n", "2026-03-04T05:06:07.123Z its own time\n"},
        {"section_start:1:build[collapsed=true]\r\033[0KBuilding\nsection_end:2:build\r\033[0K\n", "Building\n\n"},
        {"\033[01;31m\033[Kerror:\033[m\033[K é\033(B\n", "error: é\n"},
        {"see \033]8;;https://example.com\033\\this\033]8;;\a page\n", "see this page\n"},
        {"10%\r50%\r100%\r\nwait\033[1Gdone\nold\033[2K\033[Gnew\n", "100%\ndone\nnew\n"},
        {"\bspin |\b/\bé\bok\a\n", "spin ok\n"},
        {"cut\033[1;\nnext\033]8;\nlast\033", "cut\nnext\nlast\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t split = 0; split <= strlen(cases[i][0]); split++)
            assert_string_equal(buf_cstr(read_range(str_of(cases[i][0]), split, 1, 0, KIB).out), cases[i][1]);
}

static const char mixed[] =
    STAMP "first\n" STAMP "\033[1mthé sécond liné is longér than évery small budgét\033[m\n" STAMP "\n" STAMP
          "4\n" STAMP "the last";
static const char mixed_clean[] = "first\nthé sécond liné is longér than évery small budgét\n\n4\nthe last\n";

static void following_ranges_yields_the_whole_log(void **state)
{
    for (size_t split = 0; split < sizeof mixed; split++) {
        for (size_t budget = LOG_LEAST_BUDGET; budget < sizeof mixed_clean; budget++) {
            struct buf *all = arena_buf(&arena);
            for (struct log_range range = {.next_line = 1}; range.next_line > 0;) {
                range = read_range(str_of(mixed), split, range.next_line, range.next_byte, budget);
                assert_in_range(range.out->len, 1, budget);
                buf_add(all, buf_str(range.out));
            }
            assert_string_equal(buf_cstr(all), mixed_clean);
            free_arena(state);
        }
    }
}

static struct log_stretch read_tail(struct str log, size_t chunk, int64_t end, size_t budget, struct buf *out)
{
    struct log_tail tail = {budget, .end = end};
    while (log.len > 0 && log_tail_feed(&tail, str_head(log, chunk))) {
        assert_true(tail.raw.len < 2 * log_tail_span(budget));
        log = str_skip(log, chunk);
    }
    struct log_stretch stretch = log_tail_finish(&tail, out);
    log_tail_free(&tail);
    return stretch;
}

static void following_tails_yields_the_whole_log(void **state)
{
    for (size_t chunk = 1; chunk < sizeof mixed; chunk++) {
        for (size_t budget = LOG_LEAST_BUDGET; budget < sizeof mixed_clean; budget++) {
            const char *all = "";
            struct log_stretch stretch = {0};
            do {
                struct buf *out = arena_buf(&arena);
                stretch = read_tail(str_of(mixed), chunk, stretch.start, budget, out);
                assert_true(out->len <= budget);
                all = arena_printf(&arena, "%s%s", buf_cstr(out), all);
            } while (stretch.start > 0);
            assert_string_equal(all, mixed_clean);
            free_arena(state);
        }
    }
}

static void a_streamed_tail_knows_its_line_numbers(void **state)
{
    (void)state;
    struct buf *log = arena_buf(&arena), *out = arena_buf(&arena);
    for (int line = 1; line <= 20000; line++)
        buf_printf(log, STAMP "line %d\n", line);
    struct log_stretch stretch = read_tail(buf_str(log), 4099, 0, 25, out);
    assert_string_equal(buf_cstr(out), "line 19999\nline 20000\n");
    assert_int_equal(stretch.first_line, 19999);
    assert_int_equal(stretch.last_line, 20000);
}

static struct log_grep *search(struct str log, size_t split, const char *query, int64_t from_line, size_t budget)
{
    const char *error;
    struct log_grep *grep = ARENA_NEW(&arena, struct log_grep);
    *grep = (struct log_grep){log_grep_pattern(&arena, str_of(query), &error), from_line, 1, budget, arena_buf(&arena)};
    read_split((struct log_reader){log_grep_add, grep}, log, split);
    return grep;
}

static void grep_sees_clean_lines_and_shows_context(void **state)
{
    const struct str log = STR(STAMP "a\n" STAMP "b\n" STAMP "H\033[1mit\n" STAMP "hit\n" STAMP "c\n" STAMP
                                     "hit\rd\n" STAMP "e\n" STAMP "hit");
    for (size_t split = 0; split <= log.len; split++) {
        for (const char *const *query = WORDS("hit", "^h.t$"); *query; query++)
            assert_string_equal(buf_cstr(search(log, split, *query, 0, KIB)->out),
                                "2-b\n3:Hit\n4:hit\n5-c\n--\n7-e\n8:hit\n");
        assert_int_equal(search(log, split, "2026", 0, KIB)->matches, 0);
        assert_int_equal(search(log, split, "a\\sb", 0, KIB)->matches, 0);
        struct log_grep *cut = search(log, split, "hit", 0, 24);
        assert_string_equal(buf_cstr(cut->out), "2-b\n3:Hit\n4:hit\n5-c\n");
        assert_int_equal(cut->matches, 2);
        assert_int_equal(cut->next_line, 8);
        assert_string_equal(buf_cstr(search(log, split, "hit", 4, KIB)->out), "3-Hit\n4:hit\n5-c\n--\n7-e\n8:hit\n");
        free_arena(state);
    }
}

static void a_huge_line_is_one_line_and_loses_nothing(void **state)
{
    static const size_t lengths[] = {LOG_MAX_LINE - 1, LOG_MAX_LINE, LOG_MAX_LINE + 1, 3 * LOG_MAX_LINE + 1000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        struct buf *log = arena_buf(&arena);
        buf_printf(log, "before\n%*s\nafter\n", (int)lengths[i], "needle.");
        for (size_t split = 0; split < log->len; split += LOG_MAX_LINE / 2 + 3) {
            struct log_range range = read_range(buf_str(log), split, 1, 0, MIB);
            assert_true(str_equal(buf_str(range.out), buf_str(log)));
            assert_int_equal(range.last_line, 3);
            struct log_grep *grep = search(buf_str(log), split, "needle", 0, 32 * KIB);
            assert_int_equal(grep->matches, 1);
            assert_true(str_contains(buf_str(grep->out), "\n2:…") && str_contains(buf_str(grep->out), "needle"));
            assert_true(str_ends(buf_str(grep->out), "\n3-after\n") && grep->out->len < KIB);
        }
        free_arena(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cleans_as_a_terminal_would),
        cmocka_unit_test(following_ranges_yields_the_whole_log),
        cmocka_unit_test(following_tails_yields_the_whole_log),
        cmocka_unit_test(a_streamed_tail_knows_its_line_numbers),
        cmocka_unit_test(grep_sees_clean_lines_and_shows_context),
        cmocka_unit_test(a_huge_line_is_one_line_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
