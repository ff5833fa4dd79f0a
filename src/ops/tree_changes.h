/* The files in which two commits differ, found by comparing their trees. */
#pragma once

#include "ops/trees.h"

#define TREE_CHANGES_MAX 20000

/* One side may be absent. The paths differ for a file that moved with its content unchanged. */
struct tree_change {
    struct tree_entry before, after;
};

struct tree_changes {
    struct tree_change *items; /* in git's order */
    size_t count;
};

/* An operation. It takes one round trip for trees of up to 1,000 entries, and else one more for each level that
 * differs. Either commit may be NULL, for nothing. It fails past TREE_CHANGES_MAX files. */
void call_compare_trees(struct call *call, const char *base, const char *head, struct tree_changes *changes);
