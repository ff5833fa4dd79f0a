#include "text/excerpt.h"

#include "support/check.h"
#include "text/protection_glob.h"

static void a_hunk_gives_its_last_line_on_each_side(void **state)
{
    (void)state;
    static const struct {
        const char *hunk;
        int64_t old_line, new_line;
    } cases[] = {
        {"@@ -20,2 +21,3 @@\n-gone\n+same\n+alike\n kept", 21, 23},
        {"@@ -1,9 +1,30 @@ the header of a hunk that was not shortened\n a\n+b", 1, 2},
        {"@@ -0,0 +1 @@\n+only", 0, 1},
        {"@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b", 1, 1},
        {"@@ -3,3 +3,3 @@\n a\n-b\n\\ No newline at end of file\n+c", 5, 5},
        {"+no header", 0, 0},
        {"", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(excerpt_of_hunk(str_of(cases[i].hunk), true).last_line, cases[i].old_line);
        assert_int_equal(excerpt_of_hunk(str_of(cases[i].hunk), false).last_line, cases[i].new_line);
    }
}

static void an_excerpt_is_found_only_where_there_is_no_doubt(void **state)
{
    (void)state;
    struct excerpt excerpt = excerpt_of_hunk(STR("@@ -0,0 +1,2 @@\n+a\r\n+b\r"), false);
    assert_int_equal(excerpt_find(&excerpt, STR("a\nb\na\nb\n")), 2);
    assert_int_equal(excerpt_find(&excerpt, STR("x\r\na\r\nb")), 3);
    assert_int_equal(excerpt_find(&excerpt, STR("x\na\nb\na\nb\n")), 0);
    assert_int_equal(excerpt_find(&excerpt, STR("x\nb\n")), 0);
}

static void protected_files_match_as_on_the_forge(void **state)
{
    (void)state;
    static const struct {
        const char *patterns, *path;
        bool matches;
    } cases[] = {
        {"*.go", "a.go", true},
        {"*.go", "src/a.go", false},
        {"*.go", "a.pb.go", false},
        {"**.go", "src/a.pb.go", true},
        {"x; DOCS/**", "docs/a/b", true},
        {"{a,b}.[!c]", "b.h", true},
        {"[a-c]?.md", "b1.md", true},
        {"a+(b),c", "a+(b),c", true},
        {"\\*", "a", false},
        {"[broken;a", "a", true},
        {";", "a", false},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct protection_glob *glob = protection_glob_of_files(&arena, str_of(cases[i].patterns));
        assert_int_equal(protection_glob_matches(glob, str_of(cases[i].path)), cases[i].matches);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hunk_gives_its_last_line_on_each_side),
        cmocka_unit_test(an_excerpt_is_found_only_where_there_is_no_doubt),
        cmocka_unit_test(protected_files_match_as_on_the_forge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
