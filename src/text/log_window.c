#include "text/log_window.h"

#include "base/utf8.h"
#include "text/lines.h"

/* Returns whether all of it fitted. `text` is a line, or a piece of one. */
static bool add_to_range(struct log_range *range, int64_t number, struct str text)
{
    struct buf *out = range->out;
    if (number == range->from_line) {
        size_t skip = MIN(range->from_byte - range->skipped, text.len);
        range->skipped += skip;
        text = str_skip(text, skip);
    }
    if (number != range->last_line)
        range->line_start = out->len;
    size_t room = range->budget - MIN(out->len, range->budget);
    if (text.len <= room) {
        buf_add(out, text);
        range->last_line = number;
        return true;
    }
    range->next_line = number;
    if (number > range->from_line) {
        out->len = range->line_start;
        range->last_line = number - 1;
    } else {
        buf_add(out, utf8_head(text, room));
        range->last_line = number;
        range->next_byte = range->from_byte + out->len;
    }
    return false;
}

bool log_range_add(void *context, const struct log_block *block)
{
    struct log_range *range = context;
    struct str rest = block->text;
    for (int64_t number = block->first_line; rest.len > 0; number++) {
        struct str line = take_line(&rest);
        line.len -= block->unfinished;
        if (number >= range->from_line && !add_to_range(range, number, line))
            return false;
    }
    return true;
}

size_t log_tail_span(size_t budget)
{
    return 3 * budget + 64 * KIB;
}

bool log_tail_feed(struct log_tail *tail, struct str chunk)
{
    struct buf *raw = &tail->raw;
    size_t span = log_tail_span(tail->budget);
    int64_t wanted = tail->end ? MAX(tail->end - tail->start - tail->dropped - (int64_t)raw->len, 0) : INT64_MAX;
    buf_add(raw, str_head(chunk, (size_t)wanted));
    if (raw->len >= 2 * span) {
        struct str old = str_head(buf_str(raw), raw->len - span);
        tail->dropped += (int64_t)old.len;
        tail->dropped_lines += count_line_breaks(old);
        buf_drop(raw, old.len);
    }
    return (int64_t)chunk.len < wanted;
}

/* How much of the end of `raw` fits the budget once clean. `is_whole` says that `raw` begins with a line. */
static size_t fitting_end(struct str raw, bool is_whole, size_t budget)
{
    struct buf clean = {0};
    struct str rest = raw, line = {0};
    size_t len = 0, clean_len = 0;
    while (rest.len > 0) {
        line = take_last_line(&rest);
        clean.len = 0;
        log_clean(line, &clean);
        clean_len += clean.len;
        if (clean_len > budget || (rest.len == 0 && !is_whole))
            break;
        len += line.len;
    }
    buf_free(&clean);
    if (len > 0)
        return len;
    /* Not even one line fits: take its end, with room to reach a character's start and to add a line break. */
    enum { SLACK = 4 };
    return line.len - utf8_head(line, line.len - MIN(line.len, budget - SLACK)).len;
}

struct log_stretch log_tail_finish(const struct log_tail *tail, struct buf *out)
{
    struct str raw = buf_str(&tail->raw);
    size_t from = raw.len - MIN(raw.len, log_tail_span(tail->budget));
    int64_t position = tail->start + tail->dropped;
    from = raw.len - fitting_end(str_skip(raw, from), position == 0 && from == 0, tail->budget);
    int64_t count = log_clean(str_skip(raw, from), out);
    /* A line that goes on in the stretch after this one is not over. */
    if (tail->end && count > 0 && !str_ends(raw, "\n"))
        out->len--;
    struct log_stretch stretch = {position + (int64_t)from};
    if (tail->start == 0 && count > 0) {
        stretch.first_line = tail->dropped_lines + count_line_breaks(str_head(raw, from)) + 1;
        stretch.last_line = stretch.first_line + count - 1;
    }
    return stretch;
}

void log_tail_free(struct log_tail *tail)
{
    buf_free(&tail->raw);
}
