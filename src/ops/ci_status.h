/* How CI stands on a pull request, ref or run. Every tool that shows a verdict gets it here. */
#pragma once

#include "forge/checks.h"
#include "ops/ci_target.h"

struct ci_status {
    const char *sha;
    const struct json *pull, *run; /* the target's row, if it is one of these */
    struct runs runs;              /* of the commit, if they were asked for and can be read */
    struct verdict verdict;
};

/* An operation: finds the target's commit as it is now, and judges all its checks; a run's checks are its jobs.
 * `with_runs` also counts the commit's dispatched and scheduled runs, which leave no checks.  */
void call_read_ci_status(struct call *call, const struct ci_target *target, bool with_runs, struct ci_status *ci);
/* The same for a pull request's row that is at hand. */
void call_judge_pull(struct call *call, const struct json *pull, struct ci_status *ci);
