/* What a question about CI is about. */
#pragma once

#include "ops/pull.h"
#include "ops/runs.h"

/* Optional, and local: what they stand for is found by the operations below. */
extern const struct param param_pull_index, param_build_ref;

/* A pull request, else a run, else a ref; with none, the default branch. */
struct ci_target {
    int64_t index, run_id;
    const char *ref;
    bool is_branch;         /* the ref is known to be one */
    const char *repository; /* set if the checkout led the call to another one than it began with */
};

enum ci_target_default {
    DEFAULT_PULL,        /* the current branch's pull request, or an error */
    DEFAULT_PULL_OR_REF, /* that if there is one, else as below */
    DEFAULT_REF,         /* the current branch in a checkout, else the default branch */
};

/* An operation: reads the arguments index, ref and run_id, of which at most one may be given. */
void call_choose_ci_target(struct call *call, enum ci_target_default fallback, struct ci_target *target);

/* Writes the members that say what was judged: repo if that was not the call's, index, run_id or ref, and sha. */
void ci_target_add(struct buf *out, const struct ci_target *target, const char *sha);
