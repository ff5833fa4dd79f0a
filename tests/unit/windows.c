/* Line windows and diff windows: what they keep, and that their pages add up to the input. */
#include <inttypes.h>

#include "base/utf8.h"
#include "support/check.h"
#include "text/diff_window.h"
#include "text/escape.h"
#include "text/line_window.h"

static struct line_range range;
static struct diff_choice choice;

static const struct line_window *read_lines(struct arena *arena, struct pieces *pieces)
{
    struct line_window *window = line_window_new(arena, range);
    for (struct str piece; next_piece(pieces, &piece) && line_window_feed(window, piece);)
        continue;
    line_window_finish(window);
    return window;
}

static const struct diff_page *read_diff(struct arena *arena, struct pieces *pieces)
{
    struct diff_window *window = diff_window_new(arena, &choice);
    for (struct str piece; next_piece(pieces, &piece) && diff_window_feed(window, piece);)
        continue;
    return diff_window_finish(window);
}

static void describe_lines(struct pieces *pieces, struct buf *out)
{
    struct arena arena = {0};
    const struct line_window *window = read_lines(&arena, pieces);
    escape_add(out, window->text);
    if (window->binary || window->beyond_end)
        buf_add_cstr(out, window->binary ? "binary" : "beyond");
    else
        buf_printf(out, "|to %" PRId64 " of %" PRId64 ", next %" PRId64 "+%zu", window->last_line, window->total_lines,
                   window->next_line, window->next_offset);
    arena_free(&arena);
}

static void assert_lines(struct str input, struct line_range chosen, const char *expected)
{
    range = chosen;
    assert_any_split(describe_lines, input, expected);
}

TEST(a_range_is_kept_at_any_split)
{
    struct str text = STR("one\r\n\nthrée\nfour");
    assert_lines(text, (struct line_range){.budget = 17}, "one\r\n\nthrée\nfour|to 4 of 4, next 0+0");
    assert_lines(text, (struct line_range){.budget = 16}, "one\r\n\nthrée\n|to 3 of 4, next 4+0");
    assert_lines(text, (struct line_range){2, 3, .budget = 8}, "\nthrée\n|to 3 of 4, next 0+0");
    assert_lines(text, (struct line_range){3, .budget = 4}, "thr|to 3 of 4, next 3+3");
    assert_lines(text, (struct line_range){3, 3, 3, 4}, "ée\n|to 3 of 4, next 0+0");
    assert_lines(text, (struct line_range){3, 0, 7, 99}, "beyond");
    assert_lines(text, (struct line_range){5, .budget = 99}, "beyond");
    assert_lines(STR("one\n"), (struct line_range){2, .budget = 99}, "beyond");
    assert_lines(STR(""), (struct line_range){.budget = 99}, "|to 0 of 0, next 0+0");
}

TEST(binary_data_and_other_encodings_are_told_apart_at_any_split)
{
    assert_lines(STR("one\ntwo\0"), (struct line_range){1, 1, .budget = 99}, "binary");
    assert_lines(STR("\\x \\n\n"), (struct line_range){.budget = 6}, "\\x \\n\n|to 1 of 1, next 0+0");
    assert_lines(STR("\\x \\n\xE9\nb\n"), (struct line_range){.budget = 13}, "\\x5Cx \\n\\xE9\n|to 1 of 2, next 2+0");
}

#define LOCK "diff --git a/a.lock b/a.lock\n@@ -1 +1 @@\n-1\n+2\n"
#define FIRST_HUNK "diff --git a/b.c b/b.c\n@@ -1 +1 @@\n-old\n+new\n"
#define SECOND_HUNK "@@ -9,2 +9,2 @@\n same\n-older\n+newer\n"
#define LAST "diff --git a/c.h b/c.h\n@@ -0,0 +1 @@\n+c\n"

static void describe_diff(struct pieces *pieces, struct buf *out)
{
    struct arena arena = {0};
    const struct diff_page *page = read_diff(&arena, pieces);
    buf_printf(out, "%.*s%.*s", STR_ARG(page->statistics), STR_ARG(page->text));
    if (page->inside.len > 0)
        buf_printf(out, "|in %s %" PRId64 " %" PRId64, page->inside.data, page->old_line, page->new_line);
    if (page->more)
        buf_printf(out, "|next %" PRIu64 "%s", page->next.offset, page->next.generated ? " generated" : "");
    buf_add_cstr(out, page->changed ? "|changed" : page->beyond_end ? "|beyond" : "");
    arena_free(&arena);
}

static void assert_diff(struct diff_choice chosen, const char *expected)
{
    choice = chosen;
    assert_any_split(describe_diff, STR(LOCK FIRST_HUNK SECOND_HUNK LAST), expected);
}

TEST(a_diff_is_cut_at_files_and_hunks_at_any_split)
{
    assert_diff((struct diff_choice){168}, LOCK FIRST_HUNK SECOND_HUNK LAST);
    assert_diff((struct diff_choice){167, .no_statistics = true}, FIRST_HUNK SECOND_HUNK LAST "|next 0 generated");
    assert_diff((struct diff_choice){110, .no_statistics = true}, FIRST_HUNK SECOND_HUNK "|next 128");
    assert_diff((struct diff_choice){70, .no_statistics = true}, FIRST_HUNK "|next 92");
    assert_diff((struct diff_choice){30, .from = {92}}, "@@ -9,2 +9,2 @@\n same\n-older\n|in b.c 0 0|next 121");
    assert_diff((struct diff_choice){30, .from = {121}}, "+newer\n|in b.c 0 10|next 128");
    assert_diff((struct diff_choice){99, .from = {0, true}}, LOCK);
    assert_diff((struct diff_choice){99, .from = {168}}, "|next 0 generated|beyond");
    assert_diff((struct diff_choice){99, .from = {0, true, 1}}, LOCK "|changed");
}

TEST(paths_choose_files_and_statistics_count_them)
{
    struct arena arena = {0};
    assert_diff((struct diff_choice){160, json_parse(&arena, STR("[\"*.lock\",\"c.h\"]"), NULL)}, LOCK LAST);
    assert_diff((struct diff_choice){86, json_parse(&arena, STR("[\"!b.c\"]"), NULL)}, LOCK "|next 128");
    choice = (struct diff_choice){1000};
    assert_any_split(describe_diff, STR("commit 1\n\n    diff --git in a message\n\n" LAST), LAST);
    arena_free(&arena);
}

static uint64_t seed;

static size_t random_below(size_t limit)
{
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(seed >> 33) % limit;
}

static void add_random_line(struct buf *out)
{
    static const char *const words[] = {"a",  "word ", "é",   "€",           "😀",    "\r",
                                        "\\", "x41",   "@@ ", "diff --git ", "\xE9", "\x80"};
    size_t choices = COUNT_OF(words) - (random_below(5) ? 2 : 0);
    for (size_t count = random_below(random_below(10) ? 6 : 200); count > 0; count--)
        buf_add_cstr(out, words[random_below(choices)]);
    buf_add_char(out, '\n');
}

static struct pieces random_pieces(const struct buf *input)
{
    return (struct pieces){buf_str(input), 1 + random_below(500), 1 + random_below(2000)};
}

static void add_page(struct arena *arena, struct buf *rebuilt, struct str text, size_t room)
{
    struct buf *shown = arena_buf(arena);
    escape_add(shown, text);
    assert_true(shown->len <= room && utf8_valid(buf_str(shown)));
    buf_add(rebuilt, text);
}

TEST(the_pages_of_any_text_add_up_to_it)
{
    for (uint64_t round = 0; round < 1000; round++) {
        struct arena arena = {0};
        struct buf *text = arena_buf(&arena), *rebuilt = arena_buf(&arena);
        seed = round;
        for (size_t count = 1 + random_below(30); count > 0; count--)
            add_random_line(text);
        text->len -= random_below(2);
        for (range = (struct line_range){1, .budget = 4 + random_below(300)}; range.start_line;) {
            struct pieces pieces = random_pieces(text);
            const struct line_window *window = read_lines(&arena, &pieces);
            free(pieces.current);
            add_page(&arena, rebuilt, window->text, range.budget);
            range = (struct line_range){window->next_line, 0, window->next_offset, range.budget};
        }
        assert_string_equal(buf_cstr(rebuilt), buf_cstr(text));
        arena_free(&arena);
    }
}

static void add_random_file(struct buf *out, const char *extension)
{
    buf_printf(out, "diff --git a/f.%s b/f.%s\nindex %zu..1\n", extension, extension, random_below(999));
    for (size_t hunks = random_below(4); hunks > 0; hunks--) {
        buf_add_cstr(out, "@@ -1,2 +1,2 @@\n");
        for (size_t lines = 1 + random_below(6); lines > 0; lines--) {
            buf_add_char(out, " +-"[random_below(3)]);
            add_random_line(out);
        }
    }
}

TEST(the_pages_of_any_diff_add_up_to_it_with_generated_files_last)
{
    for (uint64_t round = 0; round < 1000; round++) {
        struct arena arena = {0};
        struct buf *diff = arena_buf(&arena), *rebuilt = arena_buf(&arena);
        struct buf *passes[] = {arena_buf(&arena), arena_buf(&arena)};
        seed = round;
        for (size_t files = random_below(7); files > 0; files--) {
            size_t start = diff->len;
            bool generated = random_below(4) == 0;
            add_random_file(diff, generated ? "lock" : "c");
            buf_add(passes[generated], str_skip(buf_str(diff), start));
        }
        buf_add(passes[0], buf_str(passes[1]));
        choice = (struct diff_choice){4 + random_below(900)};
        size_t page_count = 0;
        for (bool more = true; more; page_count++) {
            struct pieces pieces = random_pieces(diff);
            const struct diff_page *page = read_diff(&arena, &pieces);
            free(pieces.current);
            assert_false(page->changed || page->beyond_end);
            add_page(&arena, rebuilt, page->text, choice.budget - page->statistics.len);
            more = page->more;
            choice.from = page->next;
        }
        assert_string_equal(buf_cstr(rebuilt), buf_cstr(page_count == 1 ? diff : passes[0]));
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_is_kept_at_any_split),
        cmocka_unit_test(binary_data_and_other_encodings_are_told_apart_at_any_split),
        cmocka_unit_test(a_diff_is_cut_at_files_and_hunks_at_any_split),
        cmocka_unit_test(paths_choose_files_and_statistics_count_them),
        cmocka_unit_test(the_pages_of_any_text_add_up_to_it),
        cmocka_unit_test(the_pages_of_any_diff_add_up_to_it_with_generated_files_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
