/* Which branch is checked out, and what the forge calls it. */
#pragma once

#include "engine/call.h"

struct current_branch {
    const char *name;    /* as the remote calls it; NULL when there is none */
    const char *owner;   /* of the repository that it is pushed to: for a fork, not the call's owner */
    const char *why_not; /* without a name: a clause such as "the checkout is on no branch" */
};

/* An operation: the branch that is checked out, if the call's repository is the workspace's. Having none is no
 * failure. */
void call_current_branch(struct call *call, struct current_branch *branch);
