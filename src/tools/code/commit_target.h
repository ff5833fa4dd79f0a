/* The branch that a tool commits to, as the arguments branch and new_branch say, and the pull request for it. */
#pragma once

#include "ops/open_pull.h"
#include "ops/trees.h"

extern const struct param param_new_branch, param_dry_run, param_pr_title, param_pr_body;

struct commit_target {
    const char *branch;     /* as given; once the target is read, NULL has become the default branch */
    const char *new_branch; /* or NULL */
    const char *ref;        /* of `branch`, for reads that go beside that of the target */
    struct lock *lock;

    /* Once it is read. */
    const char *head;     /* of `branch`; NULL in an empty repository */
    struct new_pull pull; /* has no title unless one is to be opened */
    struct response repository, existing;
    struct outcome head_outcome;
};

/* An operation: checks the arguments, and waits until no other call of this process is committing to the branch. */
void call_lock_target(struct call *call, struct commit_target *target, const char *new_branch);
/* An operation of one round trip, which fails if the commit or its pull request could not be made. */
void call_read_target(struct call *call, struct commit_target *target);
/* The branch that gets the commit. */
const char *target_branch(const struct commit_target *target);
