#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "text/edits.h"
#include "text/patch.h"

static void expect_edit(const char *before, const char *old_text, const char *new_text, const char *after)
{
    struct arena arena = {0};
    struct buf *file = arena_buf(&arena);
    buf_add_cstr(file, before);
    assert_null(edit_apply(&arena, file, str_of(old_text), str_of(new_text)));
    assert_string_equal(buf_cstr(file), after);
    arena_free(&arena);
}

static void expect_refusal(struct str before, const char *old_text, const char *new_text, const char *words)
{
    struct arena arena = {0};
    struct buf *file = arena_buf(&arena);
    buf_add(file, before);
    const char *problem = edit_apply(&arena, file, str_of(old_text), str_of(new_text));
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_text_is_replaced),       cmocka_unit_test(line_feeds_follow_the_file),
        cmocka_unit_test(repeated_text_is_counted),        cmocka_unit_test(absent_text_shows_the_nearest),
        cmocka_unit_test(other_encodings_are_not_damaged), cmocka_unit_test(a_patch_shows_only_what_differs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
