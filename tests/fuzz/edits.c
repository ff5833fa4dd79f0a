/* An edit replaces its one occurrence or changes nothing, and its patch reads back. Sections: file, old text, new. */
#include "text/edits.h"

#include "base/utf8.h"
#include "support/fuzz.h"
#include "text/diff.h"
#include "text/lines.h"
#include "text/patch.h"

static struct str without_returns(struct arena *arena, struct str text)
{
    struct buf *out = arena_buf(arena);
    while (text.len > 0)
        buf_add(out, str_cut(&text, '\r'));
    return buf_str(out);
}

static size_t count_replacements(struct str before, struct str after, struct str old_text, struct str new_text,
                                 size_t *occurrences)
{
    size_t count = 0;
    for (size_t at = 0; at <= before.len; at++) {
        if (!str_equal(str_head(str_skip(before, at), old_text.len), old_text))
            continue;
        ++*occurrences;
        count += str_equal(str_head(before, at), str_head(after, at)) &&
                 str_equal(str_head(str_skip(after, at), new_text.len), new_text) &&
                 str_equal(str_skip(before, at + old_text.len), str_skip(after, at + new_text.len));
    }
    return count;
}

static void add_growth(void *context, const struct diff_file *file)
{
    *(int64_t *)context += file->additions - file->deletions;
}

static int64_t count_lines(struct str text)
{
    return count_line_breaks(text) + (text.len > 0 && !str_ends(text, "\n"));
}

static void check_patch(struct arena *arena, struct str before, struct str after)
{
    static const struct diff_handler handler = {.on_file_end = add_growth};
    if (shows_binary(after, 0) || !utf8_valid(before) || !utf8_valid(after))
        return;
    struct buf *patch = arena_buf(arena);
    struct patch_file file = {STR("a b"), "100644"};
    struct line_diff *diff = line_diff_new(arena, before, after);
    while (line_diff_step(diff))
        continue;
    patch_add_header(patch, &file, &file);
    patch_add_hunks(patch, &file, &file, diff);
    int64_t growth = 0;
    struct diff_parser *parser = diff_parser_new(arena, &handler, &growth);
    diff_parser_feed(parser, buf_str(patch));
    diff_parser_finish(parser);
    REQUIRE(growth == count_lines(after) - count_lines(before));
}

void fuzz_one(struct arena *arena, struct str input)
{
    struct str before = fuzz_section(arena, &input), old_text = fuzz_section(arena, &input), new_text = input;
    if (old_text.len == 0)
        return;
    struct buf *file = arena_buf(arena);
    buf_add(file, before);
    struct text_edit edit = {file, old_text, new_text};
    while (edit_advance(arena, &edit))
        continue;
    const char *refusal = edit.problem;
    struct str after = buf_str(file);
    size_t occurrences = 0;
    if (refusal) {
        REQUIRE(utf8_valid(str_of(refusal)) && str_equal(after, before));
        return;
    }
    if (str_contains(before, "\r"))
        REQUIRE(count_replacements(without_returns(arena, before), without_returns(arena, after),
                                   without_returns(arena, old_text), without_returns(arena, new_text), &occurrences));
    else
        REQUIRE(count_replacements(before, after, old_text, new_text, &occurrences) == 1 && occurrences == 1);
    check_patch(arena, before, after);
}
