/* Finds the commit that last changed each of a file's lines. No forge has a route for that, so the file's versions are
 * read and compared, newest first. Like `git blame`, it follows merges and renames. */
#pragma once

#include "engine/listing.h"

#define BLAME_MAX_COMMITS 500
/* Of one walk. */
#define BLAME_MAX_LINES 100000

struct blamed_line {
    struct json *commit; /* a row of ENDPOINT_COMMITS_OF_PATH; NULL if the walk stopped before it was found */
                         /* Until then, the oldest version that the line has been traced to, and its index there. */
    struct origin *origin;
    int index;
};

struct blame {
    /* Set by the caller. */
    const char *commit, *path;
    int64_t start_line, end_line; /* from 1; 0 for the end */

    int64_t total_lines;
    struct blamed_line *lines; /* from start_line */
    size_t count;
    bool has_more_lines;     /* the range goes on after these */
    const char *last_commit; /* that was looked at */
    const char *stopped;     /* a phrase that says why some lines have no commit, or NULL */
};

/* An operation. */
void call_blame(struct call *call, struct blame *blame);
