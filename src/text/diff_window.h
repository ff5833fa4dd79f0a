/* Keeps one page of a diff of any size that arrives in pieces.
 *
 * A diff that fits the budget is kept as it is. A larger one is read in two passes: ordinary files, then lock files and
 * generated files. Its first page has statistics, and pages end with a file or a hunk unless one hunk overfills a page.
 * With `paths` there is one pass. Text before the first file is dropped. */
#pragma once

#include "base/json.h"

/* Once its page is full, a diff is read this far for its statistics. */
#define DIFF_WINDOW_COUNTS_UP_TO ((uint64_t)256 * MIB)

/* Zeroed is the start. */
struct diff_position {
    uint64_t offset;
    bool generated;       /* in the second pass */
    uint32_t fingerprint; /* of the files' headers up to here, which name their blobs; 0 if unknown */
};

struct diff_choice {
    size_t budget;            /* for the text and the statistics together */
    const struct json *paths; /* globs; NULL for all */
    struct diff_position from;
    bool no_statistics; /* stop reading as soon as the page is full */
};

struct diff_totals {
    int64_t files, additions, deletions;
};

struct diff_page {
    struct str text; /* as in the source; it fits the budget even after escape_add */
    bool more;
    struct diff_position next;
    bool changed;    /* this is not the diff that `from` was taken in */
    bool beyond_end; /* the diff is shorter than `from` */
    /* Where a page begins in the middle of a file; the numbers, only in the middle of a hunk. */
    struct str inside;
    int64_t old_line, new_line;

    /* On a first page with statistics. */
    bool counted, counted_all;
    struct diff_totals totals; /* of the chosen files */
    int64_t files_not_chosen;
    struct str statistics; /* when the diff is cut: JSON objects joined by commas, for the first `files_listed` */
    int64_t files_listed;
};

/* Lives as long as the arena. */
struct diff_window *diff_window_new(struct arena *arena, const struct diff_choice *choice);
/* False once no more input is needed. */
bool diff_window_feed(struct diff_window *window, struct str bytes);
/* Once: after the last byte, or after feeding returned false. */
const struct diff_page *diff_window_finish(struct diff_window *window);
