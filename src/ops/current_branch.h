/* Which branch is checked out, and what the forge calls it. */
#pragma once

#include "engine/call.h"

struct current_branch {
    const char *name;      /* as the remote calls it; NULL when there is none */
    const char *why_not;   /* without a name: a clause such as "the checkout is on no branch" */
    const char *local_ref; /* refs/heads/..., or NULL */
    /* The "owner/repo" that it is pushed to, as the remote spells it. NULL outside a checkout of the call's repository.
     */
    const char *repository;
    bool is_default_repository; /* the call's repository is the one that the checkout supplies when none is given */
    /* Of the pull request whose ref it tracks, if it does. */
    int64_t pull_index;
    const char *pull_repository;
};

/* An operation: the branch that is checked out, if the call's repository is the workspace's. Having none is no
 * failure. */
void call_current_branch(struct call *call, struct current_branch *branch);
