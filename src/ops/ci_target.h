/* What a question about CI is about, and how its checks stand. */
#pragma once

#include "forge/checks.h"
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

struct ci_status {
    const char *sha;
    const struct json *pull, *run; /* the subject's row, if it is one of these */
    struct runs runs;              /* of the commit, if they were asked for and can be read */
    struct verdict verdict;
};

/* An operation: finds the subject's commit as it is now, and judges all its checks; a run's checks are its jobs.
 * `with_runs` also counts the commit's dispatched and scheduled runs, which leave no checks.  */
void call_read_ci_status(struct call *call, const struct ci_target *target, bool with_runs, struct ci_status *ci);
/* The same for a pull request's row that is at hand. */
void call_judge_pull(struct call *call, const struct json *pull, struct ci_status *ci);
void call_read_pull(struct call *call, int64_t index, struct response *pull);
/* Sets `sha` to the pull request's head. The forge's head_sha goes on following the branch after it is closed. */
void call_read_pull_head(struct call *call, const struct json *pull, const char **sha);
/* Writes the members that say what was judged: index, run_id or ref, and sha. */
void ci_target_add(struct buf *out, const struct ci_target *target, const char *sha);
