/* The one way from a checkout to its pull request. */
#pragma once

#include "ops/current_branch.h"

struct found_pull {
    int64_t index;       /* 0 when there is none */
    const char *why_not; /* then: a sentence that says where it was sought */
};

/* An operation. It seeks in the call's repository and, if that is the checkout's own, also in its other remotes and in
 * the parent of a fork. The call moves to the repository that has the pull request. */
void call_find_pull(struct call *call, const struct current_branch *branch, bool may_be_closed,
                    struct found_pull *found);
