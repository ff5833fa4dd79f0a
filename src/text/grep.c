#include "text/grep.h"

#include <assert.h>

#include "text/lines.h"

/* Searched at once. No match is reported before a file is known to be text. */
#define BATCH_BYTES (16 * KIB)
static_assert(BATCH_BYTES >= BINARY_PROBE_BYTES, "a batch covers the probe");

/* Where the line starts that lies `count` lines before the one that starts at `at`. */
static size_t lines_back(struct str text, size_t at, size_t count)
{
    for (; count > 0 && at > 0; count--) {
        const char *line_break = memrchr(text.data, '\n', at - 1);
        at = line_break ? (size_t)(line_break - text.data) + 1 : 0;
    }
    return at;
}

static void report(struct grep *grep, struct str text, const struct pattern_match *found)
{
    size_t start = (size_t)(found->line.data - text.data), end = MIN(start + found->line.len + 1, text.len);
    grep->lines_before += count_line_breaks(str_skip(str_head(text, start), grep->searched)) + 1;
    grep->searched = end;
    struct str after = str_skip(text, end), rest = after;
    for (size_t i = 0; i < grep->context_lines; i++)
        take_line(&rest);
    struct str before = str_skip(str_head(text, start), lines_back(text, start, grep->context_lines));
    grep->on_match(grep->context,
                   &(struct grep_match){grep->lines_before, *found, before, str_head(after, after.len - rest.len)});
}

static enum grep_verdict search_up_to(struct grep *grep, struct str text, size_t end)
{
    struct pattern_match found;
    for (;;) {
        enum pattern_result result = pattern_find(grep->pattern, str_skip(str_head(text, end), grep->searched), &found);
        if (result != PATTERN_FOUND)
            return result == PATTERN_ABSENT ? GREP_SEARCHED : GREP_TOO_COSTLY;
        report(grep, text, &found);
    }
}

/* Searches the lines whose context has arrived, and keeps what later ones need. */
static enum grep_verdict search_batch(struct grep *grep)
{
    struct str text = buf_str(grep->held);
    size_t whole_lines = (size_t)((const char *)memrchr(text.data, '\n', text.len) - text.data) + 1;
    size_t end = lines_back(text, whole_lines, grep->context_lines);
    enum grep_verdict verdict = search_up_to(grep, text, end);
    grep->lines_before += count_line_breaks(str_skip(str_head(text, end), grep->searched));
    size_t spent = lines_back(text, end, grep->context_lines);
    buf_drop(grep->held, spent);
    grep->searched = end - spent;
    grep->fresh = 0;
    return verdict;
}

static enum grep_verdict take(struct grep *grep, struct str bytes, bool is_last)
{
    if (shows_binary(bytes, grep->position))
        return GREP_BINARY;
    if (grep->held->len + bytes.len > GREP_MAX_HELD)
        return GREP_LINE_TOO_LONG;
    grep->position += bytes.len;
    grep->fresh += bytes.len;
    buf_add(grep->held, bytes);
    struct str text = buf_str(grep->held);
    if (is_last && text.len == grep->position && is_lfs_pointer(text))
        return GREP_LFS_POINTER;
    if (is_last)
        return search_up_to(grep, text, text.len);
    return grep->fresh >= BATCH_BYTES && str_contains(bytes, "\n") ? search_batch(grep) : GREP_SEARCHED;
}

enum grep_verdict grep_feed(struct grep *grep, struct str bytes, bool is_last)
{
    enum grep_verdict verdict = grep->verdict == GREP_SEARCHED ? take(grep, bytes, is_last) : grep->verdict;
    grep->verdict = verdict;
    if (is_last) {
        grep->held->len = 0;
        *grep = (struct grep){grep->pattern, grep->context_lines, grep->on_match, grep->context, grep->held};
    }
    return verdict;
}
