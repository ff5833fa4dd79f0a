/* From a verdict to what failed: each job, or else the check itself. */
#pragma once

#include "ops/ci_status.h"
#include "ops/run_detail.h"

struct failure {
    struct check check;           /* with a job_id if it may have a log */
    const char *check_name;       /* as the verdict has it, where `check` is a job found behind that */
    const struct run_detail *run; /* if it was read */
    const char *why_no_log;       /* or NULL */
    struct rows annotations;      /* the first that a check from outside has */
};

struct failures {
    struct failure *items; /* the failed checks or, with none, the cancelled ones */
    size_t count;
};

/* An operation. */
void call_find_failures(struct call *call, const struct ci_status *ci, struct failures *failures);
/* The state of the same check in another verdict, whichever event started it there; NULL if that has none. */
const char *failure_state_in(struct arena *arena, const struct failure *failure, const struct verdict *other);
