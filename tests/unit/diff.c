/* The events of the diff parser. */
#include "text/diff.h"

#include <inttypes.h>

#include "support/check.h"

struct record {
    struct buf *events, *bytes;
};

static void on_file(void *context, const struct diff_file *file)
{
    const struct record *record = context;
    assert_int_equal(file->offset, record->bytes->len);
    buf_add(record->bytes, file->header);
    buf_printf(record->events, "%s <%.*s> <%.*s>%s", diff_status_names[file->status], STR_ARG(file->path),
               STR_ARG(file->old_path), file->binary ? " binary" : "");
}

static void on_line(void *context, const struct diff_file *file, const struct diff_line *line)
{
    const struct record *record = context;
    assert_int_equal(line->offset, record->bytes->len);
    assert_true(line->raw.len <= DIFF_MAX_LINE);
    buf_add(record->bytes, line->raw);
    if (file && line->kind < DIFF_OTHER)
        buf_printf(record->events, " %c%" PRId64 ",%" PRId64 "(%.*s)", "@=+-"[line->kind], line -> old_number,
                   line -> new_number, STR_ARG(str_head(line->text, 8)));
}

static void on_file_end(void *context, const struct diff_file *file)
{
    buf_printf(((struct record *)context)->events, " +%" PRId64 " -%" PRId64 "\n", file->additions, file->deletions);
}

static void describe(struct pieces *pieces, struct buf *out)
{
    static const struct diff_handler handler = {on_file, on_line, on_file_end};
    struct arena arena = {0};
    struct record record = {out, arena_buf(&arena)};
    struct str input = pieces->input;
    struct diff_parser *parser = diff_parser_new(&arena, &handler, &record);
    for (struct str piece; next_piece(pieces, &piece);)
        diff_parser_feed(parser, piece);
    diff_parser_finish(parser);
    assert_true(str_equal(buf_str(record.bytes), input));
    arena_free(&arena);
}

TEST(lines_are_numbered_at_any_split)
{
    assert_any_split(describe,
                     STR("commit 1\n\ndiff --git a/a.c b/a.c\nindex 1..2 100644\n--- a/a.c\n+++ b/a.c\n"
                         "@@ -3,3 +4,3 @@ int f(-1, +2)\n same\n\n--- a/x\n+++ b/x\r\n"
                         "@@ -20 +21 @@\n-old\n\\ No newline at end of file\n+new"),
                     "modified <a.c> <> @3,4() =3,4(same) =4,5() -5,0(-- a/x) +0,6(++ b/x\r)"
                     " @20,21() -20,0(old) +0,21(new) +2 -2\n");
}

TEST(paths_and_kinds_of_change_are_read_at_any_split)
{
    assert_any_split(
        describe,
        STR("diff --git a/x b/y b/x b/y\nold mode 100644\nnew mode 100755\n"
            "diff --git \"a/\\303\\251\\t\\\"\\\\1\" \"b/\\303\\251\\t\\\"\\\\1\"\nnew file mode 100644\n"
            "diff --git a/o ld \"b/n\\new\"\nsimilarity index 100%\nrename from o ld\nrename to \"n\\new\"\n"
            "diff --git a/a b/longer\ncopy from a\ncopy to longer\n"
            "diff --git a/p.png b/p.png\ndeleted file mode 100644\nBinary files a/p.png and /dev/null differ\n"
            "diff --cc both.c\n"),
        "modified <x b/y> <> +0 -0\nadded <é\t\"\\1> <> +0 -0\nrenamed <n\new> <o ld> +0 -0\n"
        "copied <longer> <a> +0 -0\ndeleted <p.png> <> binary +0 -0\nmodified <both.c> <> +0 -0\n");
}

TEST(a_huge_line_is_one_line_whatever_its_pieces_look_like)
{
    for (size_t len = DIFF_MAX_LINE - 3; len < DIFF_MAX_LINE + 3; len++) {
        struct buf diff = {0}, events = {0};
        buf_printf(&diff, "diff --git a/a b/a\n@@ -0,0 +1,3 @@\n+%*s\n+%*sdiff --git a/b b/b%*s\n+end\n", (int)len, "",
                   (int)len, "", (int)len * 2, "");
        struct pieces pieces = {buf_str(&diff), 1000, len % 2 ? 777 : diff.len};
        describe(&pieces, &events);
        assert_string_equal(buf_cstr(&events),
                            "modified <a> <> @0,1() +0,1(        ) +0,2(        ) +0,3(end) +3 -0\n");
        buf_free(&diff);
        buf_free(&events);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_numbered_at_any_split),
        cmocka_unit_test(paths_and_kinds_of_change_are_read_at_any_split),
        cmocka_unit_test(a_huge_line_is_one_line_whatever_its_pieces_look_like),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
