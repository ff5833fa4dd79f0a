/* The code that a review comment is about: the last lines of one side of the hunk that a forge stores with it. */
#pragma once

#include "base/str.h"

enum { EXCERPT_LINES = 4 };

struct excerpt {
    struct str lines[EXCERPT_LINES]; /* borrowed; without marks and line ends */
    size_t count;
    int64_t last_line; /* its number; 0 if the hunk does not say */
    bool may_end_hunk; /* it ends in as many unchanged lines as git puts after a change */
};

struct excerpt excerpt_of_hunk(struct str hunk, bool old_side);
/* The lines of a file up to this one. It has none if the file is shorter. */
struct excerpt excerpt_of_file(struct str file, int64_t line);
bool excerpt_ends_alike(const struct excerpt *a, const struct excerpt *b);
/* The line at which the excerpt ends in a file: its own if it is still there, else the only other, else 0. */
int64_t excerpt_find(const struct excerpt *excerpt, struct str file);
