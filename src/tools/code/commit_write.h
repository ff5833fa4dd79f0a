/* Sends a commit that has been worked out, and opens its pull request. */
#pragma once

#include "tools/code/commit_target.h"

struct commit_write {
    /* Set by the caller. */
    struct commit_target *target;
    enum endpoint_id endpoint;
    struct buf *body; /* a JSON object that is still open, and lacks the branches */
    /* All that the commit depends on, as it was when the commit was worked out. */
    const struct tree_entry *entries;
    size_t entry_count;

    struct response written;

    int attempts;
    const char *head_now;
    struct tree_entry *entries_now;
    struct outcome recheck;
};

/* An operation. A commit that loses a race for its branch is sent again, as long as its entries are unchanged. */
void call_write_commit(struct call *call, struct commit_write *write);
/* Writes the members commit and branch, and those about the pull request. */
void commit_write_add(struct buf *out, const struct commit_write *write);
