#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "text/edits.h"
#include "text/merge.h"
#include "text/patch.h"

static const char *apply(struct arena *arena, struct buf *file, const char *old_text, const char *new_text)
{
    struct text_edit edit = {file, str_of(old_text), str_of(new_text)};
    while (edit_advance(arena, &edit))
        continue;
    return edit.problem;
}

static void expect_edit(const char *before, const char *old_text, const char *new_text, const char *after)
{
    struct arena arena = {0};
    struct buf *file = arena_buf(&arena);
    buf_add_cstr(file, before);
    assert_null(apply(&arena, file, old_text, new_text));
    assert_string_equal(buf_cstr(file), after);
    arena_free(&arena);
}

static void expect_refusal(struct str before, const char *old_text, const char *new_text, const char *words)
{
    struct arena arena = {0};
    struct buf *file = arena_buf(&arena);
    buf_add(file, before);
    const char *problem = apply(&arena, file, old_text, new_text);
    if (!problem || !strstr(problem, words))
        fail_msg("expected \"%s\" in: %s", words, problem ? problem : "(success)");
    assert_true(str_equal(buf_str(file), before));
    arena_free(&arena);
}

static void only_the_text_is_replaced(void **state)
{
    (void)state;
    expect_edit("one two three", "two", "2", "one 2 three");
    expect_edit("one\ntwo", "two", "two\nthree\n", "one\ntwo\nthree\n");
    expect_edit("all", "all", "", "");
    expect_edit("same\n", "same", "same", "same\n");
    expect_edit("\xef\xbb\xbfx = 1\n", "x = 1", "y = é", "\xef\xbb\xbfy = é\n");
}

static void line_feeds_follow_the_file(void **state)
{
    (void)state;
    expect_edit("a\r\nb\r\nc\r\n", "a\nb\n", "x\ny\n", "x\r\ny\r\nc\r\n");
    expect_edit("a\r\nb\r\n", "a", "a\nnew", "a\r\nnew\r\nb\r\n");
    expect_edit("a\r\nb\r\n", "\nb", "", "a\r\n");
    expect_edit("a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n");
    expect_edit("a\nb\r\nc\r\n", "a\nb", "x\ny", "x\ny\r\nc\r\n");
    expect_edit("a\nb\r\nc\r\n", "b\nc", "x\ny", "a\nx\r\ny\r\n");
}

static void repeated_text_is_counted(void **state)
{
    (void)state;
    expect_refusal(STR("x\ny\nx\nx\n"), "x", "z", "3 times (lines 1, 3, 4)");
    expect_refusal(STR("aaa"), "aa", "b", "2 times");
    expect_refusal(STR("x\nx\nx\nx\nx\nx\nx\n"), "x", "z", "7 times (lines 1, 2, 3, 4, 5, ...)");
}

static void absent_text_shows_the_nearest(void **state)
{
    (void)state;
    struct str file = STR("int main(void)\n{\n\tint total = add(1, 2);\n\treturn total;\n}\n");
    expect_refusal(file, "    int total = add(1,2);\n    return total;", "",
                   "from line 3, is \"\\tint total = add(1, 2);\\n\\treturn total;\\n\"");
    expect_refusal(file, "return totl;", "", "from line 4");
    expect_refusal(file, "something else entirely", "", "nothing is like it");
    expect_refusal(STR(""), "x", "", "nothing is like it");
}

static void a_long_absent_text_shows_where_it_differs(void **state)
{
    (void)state;
    struct buf file = {0}, wanted = {0};
    for (int line = 1; line <= 1600; line++) {
        buf_printf(&file, "value_%d = %d;\n", line, line * 7919);
        buf_printf(&wanted, "value_%d = %d;\n", line, line == 1500 ? 0 : line * 7919);
    }
    expect_refusal(buf_str(&file), buf_cstr(&wanted), "", "from line 1500, is \"value_1500 = 11878500;");
    for (int line = 1601; line <= 100000; line++)
        buf_add_cstr(&file, line == 90000 ? "return the_last_word;\n" : "one more line of filling\n");
    expect_refusal(buf_str(&file), "return the_lost_word;", "", "from line 90000,");
    buf_free(&file);
    buf_free(&wanted);
}

static void other_encodings_are_not_damaged(void **state)
{
    (void)state;
    expect_edit("caf\xe9 = 1\n", "= 1", "= 2", "caf\xe9 = 2\n");
    expect_refusal(STR("caf\xe9 = 1\n"), "= 1", "= é", "not UTF-8");
    expect_refusal(STR("a\0b\0"), "a", "c", "binary");
}

static void a_patch_shows_only_what_differs(void **state)
{
    (void)state;
    struct buf out = {0};
    struct arena arena = {0};
    struct patch_file file = {STR("a"), "100644"};
    struct line_diff *diff =
        line_diff_new(&arena, STR("1\n2\n3\n4\n5\n6\n7\n8\n9\n10"), STR("0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"));
    assert_false(line_diff_step(diff));
    patch_add_header(&out, &file, &file);
    patch_add_hunks(&out, &file, &file, diff);
    arena_free(&arena);
    assert_string_equal(buf_cstr(&out), "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n"
                                        "@@ -7,4 +8,4 @@\n 7\n 8\n 9\n-10\n\\ No newline at end of file\n+10\n");
    buf_free(&out);
}

static const struct line_diff *compare(struct arena *arena, const char *before, const char *after)
{
    struct line_diff *diff = line_diff_new(arena, str_of(before), str_of(after));
    while (line_diff_step(diff))
        continue;
    return diff;
}

/* Lines of one letter each. */
static const char *random_lines(struct arena *arena, uint64_t *seed, size_t count, uint64_t letters)
{
    struct buf *text = arena_buf(arena);
    for (size_t i = 0; i < count; i++)
        buf_printf(text, "%c\n", (char)('a' + (*seed = *seed * 48271 % 2147483647) % letters));
    return buf_cstr(text);
}

static const char *kept_lines(struct arena *arena, const struct diff_side *side)
{
    struct buf *text = arena_buf(arena);
    for (int i = 0; i < side->count; i++)
        buf_add(text, diff_side_lines(side, i, i + !side->changed[i]));
    return buf_cstr(text);
}

static size_t longest_common(const char *a, const char *b)
{
    if (!*a || !*b)
        return 0;
    if (*a == *b)
        return 1 + longest_common(a + 2, b + 2);
    size_t without_a = longest_common(a + 2, b), without_b = longest_common(a, b + 2);
    return MAX(without_a, without_b);
}

static void a_comparison_keeps_equal_lines_and_as_many_as_can_be(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t round = 0; round < 3000; round++) {
        struct arena arena = {0};
        size_t scale = round % 500 == 499 ? 900 : 1;
        const char *before = random_lines(&arena, &seed, round % 11 * scale, 2 + round % 4),
                   *after = random_lines(&arena, &seed, round % 9 * scale, 2 + round % 3);
        const struct line_diff *diff = compare(&arena, before, after);
        assert_string_equal(kept_lines(&arena, &diff->old), kept_lines(&arena, &diff->new));
        if (scale == 1)
            assert_int_equal(strlen(kept_lines(&arena, &diff->old)) / 2, longest_common(before, after));
        arena_free(&arena);
    }
}

static void changes_merge_unless_they_touch(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"A\nb\nc\n", "a\nb\nC", "A\nb\nC"},
        {"0\na\nb\nc\n", "a\nb\nc\nd\n", "0\na\nb\nc\nd\n"},
        {"a\nB\nc\n", "a\nB\nc\nd\n", "a\nB\nc\nd\n"},
        {"b\nc\n", "a\nb\n", "b\n"},
        {"A\nb\nc\n", "a\nB\nc\n", NULL},
        {"a\nx\nb\nc\n", "a\ny\nb\nc\n", NULL},
        {"", "a\nb\nc\nd\n", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct arena arena = {0};
        struct buf *out = arena_buf(&arena);
        bool is_clean =
            merge_lines(out, compare(&arena, "a\nb\nc\n", cases[i][0]), compare(&arena, "a\nb\nc\n", cases[i][1]));
        assert_string_equal(is_clean ? buf_cstr(out) : "conflict", cases[i][2] ? cases[i][2] : "conflict");
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_text_is_replaced),
        cmocka_unit_test(line_feeds_follow_the_file),
        cmocka_unit_test(repeated_text_is_counted),
        cmocka_unit_test(absent_text_shows_the_nearest),
        cmocka_unit_test(a_long_absent_text_shows_where_it_differs),
        cmocka_unit_test(other_encodings_are_not_damaged),
        cmocka_unit_test(a_patch_shows_only_what_differs),
        cmocka_unit_test(a_comparison_keeps_equal_lines_and_as_many_as_can_be),
        cmocka_unit_test(changes_merge_unless_they_touch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
