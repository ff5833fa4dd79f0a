/* What a question about CI is about. */
#pragma once

#include "ops/runs.h"

/* Optional, and local: what they stand for is found by the operations below. */
extern const struct param param_pull_index, param_build_ref;

/* A pull request, else a run, else a ref; with none, the default branch. */
struct ci_target {
    int64_t index, run_id;
    const char *ref;
};

enum ci_target_default {
    DEFAULT_PULL,        /* the current branch's pull request, or an error */
    DEFAULT_PULL_OR_REF, /* that if there is one, else as below */
    DEFAULT_REF,         /* the current branch in a checkout, else the default branch */
};

/* An operation: reads the arguments index, ref and run_id, of which at most one may be given. */
void call_choose_ci_target(struct call *call, enum ci_target_default fallback, struct ci_target *target);

void call_read_pull(struct call *call, int64_t index, struct response *pull);
/* Sets `sha` to the pull request's head. The forge's head_sha goes on following the branch after it is closed. */
void call_read_pull_head(struct call *call, const struct json *pull, const char **sha);
/* Writes the members that say what was judged: index, run_id or ref, and sha. */
void ci_target_add(struct buf *out, const struct ci_target *target, const char *sha);
