/* Keeps a range of lines, within a budget, of a text of any size that arrives in pieces. */
#pragma once

#include "base/arena.h"

/* A text up to this size is read to its end, so that its lines can be counted. */
#define LINE_WINDOW_COUNTS_UP_TO (128 * KIB)

struct line_range {
    int64_t start_line; /* from 1 */
    int64_t end_line;   /* inclusive; 0 for the end */
    size_t offset;      /* bytes of the first line that were shown before */
    size_t budget;
};

struct line_window {
    struct line_range range;

    /* Set by line_window_finish. */
    bool binary;     /* nothing is shown */
    bool beyond_end; /* the text has no such line, or the line no such offset */
    struct str text; /* as in the source; it fits the budget even after escape_add */
    int64_t last_line;
    int64_t total_lines; /* -1 when reading stopped early */
    int64_t next_line;   /* where the range goes on, or 0 */
    size_t next_offset;

    struct buf *kept;
    uint64_t bytes_seen;
    int64_t breaks_seen;
    size_t left_to_skip;
    bool in_line, full, stopped;
};

struct line_window *line_window_new(struct arena *arena, struct line_range range);
/* False once no more input is needed. */
bool line_window_feed(struct line_window *window, struct str bytes);
/* After the last byte, or after feeding returned false. */
void line_window_finish(struct line_window *window);
