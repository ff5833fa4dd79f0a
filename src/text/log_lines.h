/* A CI log as a terminal would show it: without timestamps, escape sequences, or text that was written over. */
#pragma once

#include "base/buf.h"

/* A longer line is delivered in pieces of this many raw bytes, all with its number. Gitea stores at most 64 KiB. */
#define LOG_MAX_LINE (256 * KIB)

/* Appends the clean form of each line of `raw`, ended by a line break. Returns the number of lines. */
int64_t log_clean(struct str raw, struct buf *out);

/* Clean lines, each ending in a line break. */
struct log_block {
    struct str text;
    int64_t first_line; /* from 1 */
    bool unfinished;    /* it is one piece of a line, whose next piece begins the next block */
};

/* Zeroed but for on_block and context is ready for use. */
struct log_reader {
    /* Returns false to stop reading. */
    bool (*on_block)(void *context, const struct log_block *block);
    void *context;
    int64_t lines;      /* ended so far */
    int64_t long_lines; /* delivered in pieces */
    bool in_long_line;
    struct buf partial, clean;
};

/* False once on_block has stopped the reading. */
bool log_reader_feed(struct log_reader *reader, struct str chunk);
/* Delivers a last line that has no line break. Not for use after the reading was stopped. */
void log_reader_finish(struct log_reader *reader);
void log_reader_free(struct log_reader *reader);
