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

static void pass_to(struct grep *grep, struct str text, size_t end)
{
    grep->lines_before += count_line_breaks(str_skip(str_head(text, end), grep->searched));
    grep->searched = end;
}

static void report(struct grep *grep, struct str text, const struct pattern_match *found)
{
    size_t start = (size_t)(found->line.data - text.data), end = MIN(start + found->line.len + 1, text.len);
    pass_to(grep, text, start);
    grep->lines_before++;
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
        if (result == PATTERN_PAUSED) {
            pass_to(grep, text, (size_t)(found.line.data - text.data));
            return GREP_PAUSED;
        }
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
    if (verdict == GREP_PAUSED)
        return verdict;
    pass_to(grep, text, end);
    size_t spent = lines_back(text, end, grep->context_lines);
    buf_drop(grep->held, spent);
    grep->searched = end - spent;
    grep->fresh = 0;
    return verdict;
}

static enum grep_verdict search_held(struct grep *grep)
{
    return grep->has_ended ? search_up_to(grep, buf_str(grep->held), grep->held->len) : search_batch(grep);
}

static enum grep_verdict take(struct grep *grep, struct str bytes)
{
    if (shows_binary(bytes, grep->position))
        return GREP_BINARY;
    if (grep->held->len + bytes.len > GREP_MAX_HELD)
        return GREP_LINE_TOO_LONG;
    grep->position += bytes.len;
    grep->fresh += bytes.len;
    buf_add(grep->held, bytes);
    if (grep->has_ended && grep->held->len == grep->position && is_lfs_pointer(buf_str(grep->held)))
        return GREP_LFS_POINTER;
    return grep->has_ended || (grep->fresh >= BATCH_BYTES && str_contains(bytes, "\n")) ? search_held(grep)
                                                                                        : GREP_SEARCHED;
}

static enum grep_verdict conclude(struct grep *grep, enum grep_verdict verdict)
{
    grep->verdict = verdict;
    if (grep->has_ended && verdict != GREP_PAUSED) {
        grep->held->len = 0;
        *grep = (struct grep){grep->pattern, grep->context_lines, grep->on_match, grep->context, grep->held};
    }
    return verdict;
}

enum grep_verdict grep_feed(struct grep *grep, struct str bytes, bool is_last)
{
    assert(grep->verdict != GREP_PAUSED);
    grep->has_ended = is_last;
    return conclude(grep, grep->verdict == GREP_SEARCHED ? take(grep, bytes) : grep->verdict);
}

enum grep_verdict grep_resume(struct grep *grep)
{
    return conclude(grep, search_held(grep));
}
