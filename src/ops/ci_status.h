/* How CI stands on a pull request, ref or run. Every tool that shows a verdict gets it here. */
#pragma once

#include "forge/verdict.h"
#include "ops/ci_target.h"

struct ci_status {
    struct ci_target target;
    const char *sha;
    const struct json *pull; /* the target's row, if it is a pull request */
    struct run_list runs;    /* those that were found, newest first */
    struct verdict verdict;
};

/* An operation: finds the target's commit as it is now, and judges all its checks; a run's checks are its jobs. An open
 * pull request also needs the checks that its base branch requires. */
void call_read_ci_status(struct call *call, const struct ci_target *target, struct ci_status *ci);
/* The same for the target that call_choose_ci_target finds. */
void call_judge_arguments(struct call *call, enum ci_target_default fallback, struct ci_status *ci);
/* The same for a pull request's row that is at hand. */
void call_judge_pull(struct call *call, const struct json *pull, struct ci_status *ci);
/* Writes the members that say what was judged, and the verdict. */
void ci_status_add(struct buf *out, const struct ci_status *ci, bool terminal);
