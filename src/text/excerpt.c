#include "text/excerpt.h"

enum { GIT_CONTEXT_LINES = 3 };

static void add_line(struct excerpt *excerpt, struct str line)
{
    if (excerpt->count == EXCERPT_LINES)
        memmove(excerpt->lines, excerpt->lines + 1, --excerpt->count * sizeof excerpt->lines[0]);
    str_take_suffix(&line, "\r");
    excerpt->lines[excerpt->count++] = line;
    excerpt->last_line++;
}

struct range {
    int64_t start, count;
};

/* Reads "-1,2" or "+3". */
static struct range range_of(struct str word)
{
    struct range range = {0, 1};
    word = str_skip(word, 1);
    if (!str_to_int(str_cut(&word, ','), &range.start) || (word.len > 0 && !str_to_int(word, &range.count)) ||
        range.start < 0 || range.start > INT32_MAX)
        return (struct range){0};
    return range;
}

struct excerpt excerpt_of_hunk(struct str hunk, bool old_side)
{
    struct excerpt excerpt = {0};
    struct str header = str_starts(hunk, "@@ ") ? str_skip(str_cut(&hunk, '\n'), strlen("@@ ")) : STR("");
    struct range old = range_of(str_cut(&header, ' ')), new = range_of(str_cut(&header, ' '));
    int64_t old_lines = 0, new_lines = 0, remarks = 0, unchanged = 0;
    while (hunk.len > 0) {
        struct str line = str_cut(&hunk, '\n');
        bool added = str_starts(line, "+"), deleted = str_starts(line, "-"), is_remark = str_starts(line, "\\");
        remarks += is_remark;
        old_lines += !added && !is_remark;
        new_lines += !deleted && !is_remark;
        unchanged = added || deleted ? 0 : unchanged + 1;
        if (!is_remark && !(old_side ? added : deleted))
            add_line(&excerpt, str_skip(line, 1));
    }
    /* Gitea and Forgejo count "\ No newline at end of file" as a line in the header of a hunk that they shorten. */
    bool counts_remarks = old.count == old_lines + remarks && new.count == new_lines + remarks;
    int64_t start = old_side ? old.start : new.start;
    excerpt.last_line = start && excerpt.count ? start - 1 + excerpt.last_line + (counts_remarks ? remarks : 0) : 0;
    excerpt.may_end_hunk = unchanged >= GIT_CONTEXT_LINES;
    return excerpt;
}

struct excerpt excerpt_of_file(struct str file, int64_t line)
{
    struct excerpt excerpt = {0};
    while (file.len > 0 && excerpt.last_line < line)
        add_line(&excerpt, str_cut(&file, '\n'));
    return excerpt.last_line == line ? excerpt : (struct excerpt){0};
}

static bool ends_with(const struct excerpt *text, const struct excerpt *end, size_t count)
{
    if (count == 0 || text->count < count || end->count < count)
        return false;
    for (size_t i = 1; i <= count; i++)
        if (!str_equal(text->lines[text->count - i], end->lines[end->count - i]))
            return false;
    return true;
}

bool excerpt_ends_alike(const struct excerpt *a, const struct excerpt *b)
{
    return ends_with(a, b, 1);
}

int64_t excerpt_find(const struct excerpt *excerpt, struct str file)
{
    struct excerpt window = {0};
    int64_t found = 0, matches = 0;
    while (file.len > 0) {
        add_line(&window, str_cut(&file, '\n'));
        if (!ends_with(&window, excerpt, excerpt->count))
            continue;
        if (window.last_line == excerpt->last_line)
            return window.last_line;
        found = window.last_line;
        matches++;
    }
    return matches == 1 ? found : 0;
}
