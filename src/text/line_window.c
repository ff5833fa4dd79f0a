#include "text/line_window.h"

#include "text/escape.h"
#include "text/lines.h"

struct line_window *line_window_new(struct arena *arena, struct line_range range)
{
    range.start_line = MAX(range.start_line, 1);
    range.budget = MAX(range.budget, ESCAPE_MAX_UNIT);
    return ARENA_MAKE(arena, struct line_window, range, .kept = arena_buf(arena), .left_to_skip = range.offset);
}

static void keep(struct line_window *window, struct str piece, bool ends_line)
{
    if (ends_line && window->left_to_skip >= piece.len) {
        window->full = true;
        return;
    }
    size_t skipped = MIN(window->left_to_skip, piece.len), capacity = window->range.budget + ESCAPE_MAX_UNIT;
    window->left_to_skip -= skipped;
    buf_add(window->kept, str_head(str_skip(piece, skipped), capacity - window->kept->len));
    window->full = window->kept->len == capacity || (ends_line && window->breaks_seen + 1 == window->range.end_line);
}

bool line_window_feed(struct line_window *window, struct str bytes)
{
    if (window->stopped || bytes.len == 0)
        return !window->stopped;
    window->binary = shows_binary(bytes, window->bytes_seen);
    window->bytes_seen += bytes.len;
    window->in_line = bytes.data[bytes.len - 1] != '\n';
    int64_t breaks_after = window->breaks_seen + count_line_breaks(bytes);
    while (breaks_after + 1 >= window->range.start_line && bytes.len > 0 && !window->full) {
        struct str piece = take_line(&bytes);
        bool ends_line = piece.data[piece.len - 1] == '\n';
        if (window->breaks_seen + 1 >= window->range.start_line)
            keep(window, piece, ends_line);
        window->breaks_seen += ends_line;
    }
    window->breaks_seen = breaks_after;
    window->stopped = window->binary || (window->full && window->bytes_seen > LINE_WINDOW_COUNTS_UP_TO);
    return !window->stopped;
}

void line_window_finish(struct line_window *window)
{
    const struct line_range *range = &window->range;
    struct str kept = window->binary ? STR("") : buf_str(window->kept);
    window->total_lines = window->stopped ? -1 : window->breaks_seen + window->in_line;
    window->beyond_end = !window->binary && kept.len == 0 && (range->start_line > 1 || range->offset > 0);
    window->text = escape_fit(kept, range->budget);
    if (kept.len == 0)
        return;
    int64_t breaks = count_line_breaks(window->text);
    window->last_line = range->start_line + breaks - str_ends(window->text, "\n");
    if (window->text.len < kept.len) {
        window->next_line = range->start_line + breaks;
        window->next_offset = breaks ? 0 : range->offset + window->text.len;
    }
}
