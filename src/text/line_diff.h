/* Finds the lines in which two texts differ, a bounded amount of work at a time. */
#pragma once

#include "base/arena.h"

struct diff_side {
    const char *text;
    uint32_t *starts; /* of each line, and then the end */
    bool *changed;    /* one for each line, and then false; the other lines of the two sides pair up in order */
    int count;
};

struct line_diff {
    struct diff_side old, new;
    struct line_search *search;
};

/* The texts are under 2 GiB, and are borrowed. */
struct line_diff *line_diff_new(struct arena *arena, struct str before, struct str after);
/* Works for a millisecond or so. Returns whether more remains; the sides are right once none does. */
bool line_diff_step(struct line_diff *diff);
/* The lines from `from` up to `to`, with their line breaks. */
struct str diff_side_lines(const struct diff_side *side, int from, int to);
