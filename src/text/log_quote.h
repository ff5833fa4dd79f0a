/* Quoting lines of a log as grep does: "12:" before a line that matters, "11-" before its context, and "--" at a gap.
 */
#pragma once

#include "base/buf.h"

enum { LOG_QUOTE_WIDTH = 500, LOG_MAX_CONTEXT = 20 };

/* Appends about `width` bytes of `line` that include the byte at `focus`, with "…" for what is left out. */
void log_add_clipped(struct buf *out, struct str line, size_t focus, size_t width);
/* Appends the number and its mark, after a gap's line if `previous`, the number quoted before, calls for one. */
void log_add_number(struct buf *out, int64_t previous, int64_t number, bool matters);

/* The beginnings of the latest lines. Zeroed is empty. */
struct log_history {
    struct {
        int64_t number;
        size_t len;
        char text[LOG_QUOTE_WIDTH + 1]; /* one byte more, so that clipping it shows that there was more */
    } lines[LOG_MAX_CONTEXT + 1];
};

void log_history_add(struct log_history *history, int64_t number, struct str line);
/* Its `data` is NULL if that line is not held. */
struct str log_history_get(const struct log_history *history, int64_t number);
