/* Two stretches of a log, each in bounded memory: from a line onwards, and the end. */
#pragma once

#include "text/log_lines.h"

/* A smaller budget might not hold one character. */
enum { LOG_LEAST_BUDGET = 16 };

/* Set the first group of fields, and give log_range_add to a log_reader. */
struct log_range {
    int64_t from_line;
    size_t from_byte; /* of that line, once clean */
    size_t budget;
    struct buf *out; /* empty */

    int64_t last_line; /* shown, or 0 */
    int64_t next_line; /* where the rest begins, or 0 if nothing is left */
    size_t next_byte;
    size_t skipped, line_start;
};

bool log_range_add(void *range, const struct log_block *block);

/* Takes raw bytes, and cleans only the last of them. Set the first group of fields. */
struct log_tail {
    size_t budget;
    int64_t start; /* where in the log the first byte fed is */
    int64_t end;   /* where the stretch ends, or 0 for the end of the log */

    struct buf raw;
    int64_t dropped, dropped_lines; /* before `raw` */
};

/* What log_tail_finish wrote. */
struct log_stretch {
    int64_t start;                 /* in the raw log: the `end` of the stretch before it */
    int64_t first_line, last_line; /* 0 unless the log was fed from its beginning */
};

/* How many raw bytes are worth reading for a budget. */
size_t log_tail_span(size_t budget);
/* False once `end` is reached. */
bool log_tail_feed(struct log_tail *tail, struct str chunk);
struct log_stretch log_tail_finish(const struct log_tail *tail, struct buf *out);
void log_tail_free(struct log_tail *tail);
