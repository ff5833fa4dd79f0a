/* The parts of a search: globs, patterns, grep and tar. */
#include <inttypes.h>
#include <stdio.h>

#include "support/check.h"
#include "text/glob.h"
#include "text/grep.h"
#include "text/tar.h"

TEST(globs_read_as_people_write_them)
{
    static const struct {
        const char *pattern, *matches, *does_not;
    } cases[] = {
        {"*.c", "src/a.c", "a.cc"},
        {"src/*.c", "src/a.c", "src/deep/a.c"},
        {"src/**/*.c", "src/a.c", "lib/src/a.c"},
        {"src/**/*.c", "src/x/y/a.c", "src2/a.c"},
        {"src/**", "src/x/a.c", "a.c"},
        {"src/", "lib/src/a.c", "srcs/a.c"},
        {"./README.md", "README.md", "docs/README.md"},
        {"/docs", "docs/a.md", "x/docs/a.md"},
        {"*.{ts,tsx,}", "a.tsx", "a.js"},
        {"{src,lib}/*_[a-c].?", "lib/x_b.é", "lib/x_d.c"},
        {"[!a]", "b", "a"},
        {"app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"},
        {"\\[id\\]/*", "[id]/a", "i/a"},
        {"app/[id]/*.tsx", "app/[id]/page.tsx", "app/[di]/page.tsx"},
        {"**/[[...slug]]/**", "app/[[...slug]]/page.tsx", "app/[...slug]/page.tsx"},
        {"a[{", "x/a[{", "a"},
        {"*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaab", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!glob_match(str_of(cases[i].pattern), str_of(cases[i].matches)) ||
            glob_match(str_of(cases[i].pattern), str_of(cases[i].does_not)))
            fail_msg("%s", cases[i].pattern);
}

static enum pattern_result find(struct pattern *pattern, struct str text, struct pattern_match *match)
{
    enum pattern_result result;
    while ((result = pattern_find(pattern, text, match)) == PATTERN_PAUSED)
        text = str_skip(text, (size_t)(match->line.data - text.data));
    return result;
}

/* The column of the first match; -1 for none, -2 when it was given up. */
static int column_of(const char *query, unsigned flags, const char *text)
{
    struct arena arena = {0};
    const char *error;
    struct pattern_match match;
    enum pattern_result result = find(pattern_new(&arena, str_of(query), flags, &error), str_of(text), &match);
    arena_free(&arena);
    return result == PATTERN_FOUND ? (int)match.column : result == PATTERN_ABSENT ? -1 : -2;
}

TEST(patterns_match_within_lines_of_any_bytes)
{
    assert_int_equal(column_of("a.c", 0, "abc\n a.c"), 1);
    assert_int_equal(column_of("CAFÉ", PATTERN_IGNORE_CASE, "\xFF caf\xE9\n\x80 café"), 2);
    assert_int_equal(column_of("^b$", PATTERN_REGEX, "ab\nb\n"), 0);
    assert_int_equal(column_of("a\\sb", PATTERN_REGEX, "a\nb"), -1);
    assert_int_equal(column_of("^$", PATTERN_REGEX, "a\n"), -1);
    assert_int_equal(column_of("^\\S\\D\\W\\w.x", PATTERN_REGEX, "éé→é😀x"), 0);
    assert_int_equal(column_of("\\bend\\b", PATTERN_REGEX, "\xE9\x80\xF0\x9F ends end\xC3"), 10);
}

TEST(a_long_line_matches_across_its_stretches)
{
    struct buf line = {0};
    for (int column = 0; column < 800; column += 2) {
        line.len = (size_t)column;
        buf_printf(&line, "é12 and more%*s", 2000, "");
        assert_int_equal(column_of("(?<=é)\\d\\d", PATTERN_REGEX, buf_cstr(&line)), column + 2);
        assert_int_equal(column_of("^\\d|[^é0-9a-z ]", PATTERN_REGEX, buf_cstr(&line)), -1);
    }
    buf_free(&line);
}

TEST(a_literal_is_found_wherever_it_lies_in_a_long_line)
{
    /* A query this long is sought from about 2,000 places at a time. The Kelvin sign is a "k" of three bytes. */
    struct buf query = {0}, text = {0};
    for (int i = 0; i < 1000; i++)
        buf_add_char(&query, 'k');
    for (size_t column = 0; column < 5000; column += column % 2090 < 10 ? 2 : 416) {
        for (text.len = 0; text.len < column;)
            buf_add_cstr(&text, "é");
        size_t start = text.len;
        buf_add(&text, buf_str(&query));
        assert_int_equal(column_of(buf_cstr(&query), 0, buf_cstr(&text)), column);
        for (text.len = start; text.len < start + 3 * query.len;)
            buf_add_cstr(&text, "\u212A");
        assert_int_equal(column_of(buf_cstr(&query), PATTERN_IGNORE_CASE, buf_cstr(&text)), column);
        text.len -= 3;
        assert_int_equal(column_of(buf_cstr(&query), PATTERN_IGNORE_CASE, buf_cstr(&text)), -1);
    }
    buf_free(&query);
    buf_free(&text);
}

TEST(a_literal_that_pauses_keeps_its_place)
{
    struct buf query = {0}, text = {0};
    buf_printf(&query, "%0200d1%0200d", 0, 0);
    buf_printf(&text, "first\n%0300000d%s", 0, buf_cstr(&query));
    assert_int_equal(column_of(buf_cstr(&query), 0, buf_cstr(&text)), 300000);
    buf_free(&query);
    buf_free(&text);
}

TEST(many_lines_at_once_match_as_each_would_alone)
{
    static const char *const parts[] = {"",      "a",    "b+",      "\\b",   "\\S",       "\\w*+",
                                        "\\s*+", "[^a]", ".",       "^",     "$",         "\\z",
                                        "\\A",   "|",    "(?!\\W)", "é",     "[\\b-a]",   "\\.",
                                        "\\R",   "(?s)", "(?:ab)?", "\\D*+", "(*COMMIT)", "[[:space:]]*+"};
    static const char *const lines[] = {"", "a", "b", "ab .", " a", "é\xff", "b\r"};
    enum { PARTS = COUNT_OF(parts), FILLER_LINES = 300 };
    struct arena texts = {0};
    struct buf *text = arena_buf(&texts);
    for (size_t n = 0; n < (size_t)PARTS * PARTS * PARTS; n += 3) {
        struct arena arena = {0};
        const char *error, *query = arena_printf(&arena, "%s%s%s", parts[n / PARTS / PARTS], parts[n / PARTS % PARTS],
                                                 parts[(n + n / PARTS) % PARTS]);
        struct pattern *pattern = pattern_new(&arena, str_of(query), PATTERN_REGEX, &error);
        text->len = 0;
        for (size_t i = 0; i < n % FILLER_LINES; i++)
            buf_add(text, STR("---\n"));
        for (size_t i = 0; i < COUNT_OF(lines); i++)
            buf_printf(text, "%s\n", lines[(n + i) % COUNT_OF(lines)]);
        const char *expected = NULL;
        for (struct str rest = buf_str(text); rest.len > 0 && !expected;) {
            struct str line = str_cut(&rest, '\n');
            expected = pattern_matches(pattern, line) ? line.data : NULL;
        }
        struct pattern_match match;
        if ((find(pattern, buf_str(text), &match) == PATTERN_FOUND ? match.line.data : NULL) != expected)
            fail_msg("%s finds another line", query);
        arena_free(&arena);
    }
    arena_free(&texts);
}

TEST(a_runaway_pattern_is_given_up)
{
    assert_int_equal(column_of("(a+)+$", PATTERN_REGEX, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"), -2);
    struct buf line = {0};
    buf_printf(&line, "%*s", 500 * 1000, "");
    assert_int_equal(column_of("(\\s)\\s*[xy]\\1", PATTERN_REGEX, buf_cstr(&line)), -2);
    assert_int_equal(column_of(".*x", PATTERN_REGEX, buf_cstr(&line)), -1);
    buf_free(&line);
}

static void on_match(void *out, const struct grep_match *match)
{
    buf_printf(out, "%" PRId64 ":%.*s[%.*s]%.*s;", match->number, STR_ARG(match->before), STR_ARG(match->found.line),
               STR_ARG(match->after));
}

static void describe_grep(struct pieces *pieces, struct buf *out)
{
    struct arena arena = {0};
    const char *error;
    struct grep grep = {pattern_new(&arena, STR("hit"), 0, &error), 2, on_match, out, arena_buf(&arena)};
    enum grep_verdict verdict = GREP_SEARCHED;
    for (struct str piece; next_piece(pieces, &piece);)
        verdict = grep_feed(&grep, piece, pieces->input.len == 0);
    buf_printf(out, "%d", verdict);
    arena_free(&arena);
}

TEST(matches_have_numbers_and_context_at_any_split)
{
    assert_any_split(describe_grep, STR("hit\n\na\nb hit hit\nhit"),
                     "1:[hit]\na\n;4:\na\n[b hit hit]hit;5:a\nb hit hit\n[hit];0");
    assert_any_split(describe_grep, STR("hit\n\0"), "1");
}

TEST(a_batch_may_end_at_any_byte_around_a_match)
{
    struct buf text = {0}, found = {0};
    buf_printf(&text, "%*s\n1\n2\nhit\n3\n4\n5\n6\nhit\n7\n8\n9\n", 20000, "");
    for (size_t cut = 20000; cut <= text.len; cut++) {
        found.len = 0;
        describe_grep(&(struct pieces){buf_str(&text), cut, 1}, &found);
        assert_string_equal(buf_cstr(&found), "4:1\n2\n[hit]3\n4\n;9:5\n6\n[hit]7\n8\n;0");
    }
    buf_free(&text);
    buf_free(&found);
}

static void add_entry(struct buf *tar, char type, const char *prefix, const char *name, const char *content)
{
    char header[512] = {[156] = type};
    (void)snprintf(header, 100, "%s", name);
    (void)snprintf(header + 124, 12, "%011o", (unsigned)strlen(content));
    (void)snprintf(header + 345, 155, "%s", prefix);
    unsigned sum = 8 * ' ';
    for (size_t i = 0; i < sizeof header; i++)
        sum += (unsigned char)header[i];
    (void)snprintf(header + 148, 8, "%06o", sum);
    buf_add(tar, (struct str){header, sizeof header});
    for (buf_add_cstr(tar, content); tar->len % sizeof header;)
        buf_add_char(tar, '\0');
}

static bool on_entry(void *out, struct str path, enum tar_kind kind)
{
    buf_printf(out, "<%d %.*s>", kind, STR_ARG(path));
    return !str_is(path, "unwanted");
}

static void on_content(void *out, struct str bytes, bool is_last)
{
    buf_printf(out, "%.*s%s", STR_ARG(bytes), is_last ? "." : "");
}

static void describe_tar(struct pieces *pieces, struct buf *out)
{
    static const struct tar_handler handler = {on_entry, on_content};
    struct arena arena = {0};
    struct tar_reader *reader = tar_reader_new(&arena, &handler, out);
    bool sound = true;
    for (struct str piece; sound && next_piece(pieces, &piece);)
        sound = tar_reader_feed(reader, piece);
    buf_add_cstr(out, !sound ? "damaged" : tar_reader_ended(reader) ? "ended" : "cut");
    arena_free(&arena);
}

TEST(a_tar_is_read_at_any_split)
{
    struct buf tar = {0};
    add_entry(&tar, 'g', "", "pax_global_header", "13 comment=1\n");
    add_entry(&tar, '5', "", "d/", "");
    add_entry(&tar, 'x', "", "1.paxheader", "11 mtime=1\n17 path=d/lo\nng\n\n");
    add_entry(&tar, '0', "", "1.data", "one");
    add_entry(&tar, '0', "", "unwanted", "two");
    add_entry(&tar, '0', "d", "empty", "");
    add_entry(&tar, '2', "", "link", "");
#define ENTRIES "<1 d><0 d/lo\nng\n>one.<0 unwanted><0 d/empty><2 link>"
    assert_any_split(describe_tar, buf_str(&tar), ENTRIES "cut");
    buf_add(&tar, (struct str){(char[600]){0}, 600});
    assert_any_split(describe_tar, buf_str(&tar), ENTRIES "ended");
    tar.data[2048] = '9';
    assert_any_split(describe_tar, buf_str(&tar), "<1 d>damaged");
    tar.data[0] ^= 1;
    assert_any_split(describe_tar, str_head(buf_str(&tar), 600), "damaged");
    buf_free(&tar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs_read_as_people_write_them),
        cmocka_unit_test(patterns_match_within_lines_of_any_bytes),
        cmocka_unit_test(a_long_line_matches_across_its_stretches),
        cmocka_unit_test(a_literal_is_found_wherever_it_lies_in_a_long_line),
        cmocka_unit_test(a_literal_that_pauses_keeps_its_place),
        cmocka_unit_test(many_lines_at_once_match_as_each_would_alone),
        cmocka_unit_test(a_runaway_pattern_is_given_up),
        cmocka_unit_test(matches_have_numbers_and_context_at_any_split),
        cmocka_unit_test(a_batch_may_end_at_any_byte_around_a_match),
        cmocka_unit_test(a_tar_is_read_at_any_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
