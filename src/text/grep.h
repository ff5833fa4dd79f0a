/* Searches files, one after another, as they arrive in pieces. */
#pragma once

#include "text/pattern.h"

/* Of a line together with the context around it. */
#define GREP_MAX_HELD (16 * MIB)

enum grep_verdict { GREP_SEARCHED, GREP_BINARY, GREP_LFS_POINTER, GREP_LINE_TOO_LONG, GREP_TOO_COSTLY, GREP_PAUSED };

struct grep_match {
    int64_t number;
    struct pattern_match found;
    struct str before, after; /* whole lines */
};

/* Set the first group of fields, and leave the rest zeroed. */
struct grep {
    struct pattern *pattern;
    size_t context_lines;
    void (*on_match)(void *context, const struct grep_match *match);
    void *context;
    struct buf *held; /* empty */

    uint64_t position;
    size_t searched;      /* of what is held; it is only kept as context */
    size_t fresh;         /* bytes that came since the last search */
    int64_t lines_before; /* the first that is not searched yet */
    enum grep_verdict verdict;
    bool has_ended;
};

/* Returns the verdict on the file so far: after any but GREP_SEARCHED and GREP_PAUSED, the rest of it is ignored. What
 * follows a last piece is the next file. */
enum grep_verdict grep_feed(struct grep *grep, struct str bytes, bool is_last);
/* After GREP_PAUSED, and before anything more is fed: goes on with what was fed. */
enum grep_verdict grep_resume(struct grep *grep);
