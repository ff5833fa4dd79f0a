/* Applies the change between two commits to a third, file by file, as `git cherry-pick` does. Nothing is written. */
#pragma once

#include "ops/trees.h"

#define TREE_MERGE_MAX_FILES 1000

struct merged_file {
    struct tree_entry base, theirs; /* before and after the change */
    /* What the third commit has of the file, and at the path that the file is to get; often that is the same path. */
    struct tree_entry *ours, *place;
    struct tree_entry result;
    struct buf *content;              /* of a result that the repository does not have yet, or NULL */
    const struct tree_entry *renamed; /* on the side that seems to have deleted it, or NULL */
    const char *conflict;             /* a phrase that says why there is no result, or NULL */
};

struct tree_merge {
    /* Set by the caller. These are full SHAs, and one of the first two may be NULL, for an empty tree. */
    const char *base, *theirs, *ours;

    struct merged_file *files;
    size_t count;
    struct tree_entry *entries; /* those that `ours` and `place` point to */
    size_t entry_count;
};

/* An operation. A conflict is no failure. */
void call_merge_trees(struct call *call, struct tree_merge *merge);
bool merged_file_changes(const struct merged_file *file);
