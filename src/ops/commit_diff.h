/* The diff between any two commits. Gitea 1.25 and Forgejo serve none through their API, so it is worked out from trees
 * and blobs. Unlike git, it shows a move only where the content stayed the same. */
#pragma once

#include "ops/history.h"

/* Of those that `paths` chooses. */
#define COMMIT_DIFF_MAX_FILES 500

struct commit_diff {
    const char *base, *head;  /* full SHAs */
    const struct json *paths; /* globs, or NULL; files that they do not choose appear with their header alone */
    const struct sink *sink;  /* on_head is not called */
    void *context;
};

/* An operation: streams what `git diff BASE HEAD` would print. The structure is copied. */
void call_diff_commits(struct call *call, const struct commit_diff *diff);
