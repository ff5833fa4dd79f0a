/* From a pull request, ref or run to what failed, and where each log is. */
#pragma once

#include "ops/ci_status.h"

struct failure {
    const struct json *check; /* name, description, html_url, and for a job also job_id and run_id */
    struct request log;       /* add a sink to it; it has no endpoint when there is no log to ask for */
    const char *why_no_log;   /* what to say when there is none, or the request is refused; NULL for an outside check */
};

struct failures {
    struct ci_target target;
    struct ci_status ci;
    struct failure *items; /* the failed checks or, with none, the cancelled ones */
    size_t count;
};

/* An operation, on the arguments index, ref and run_id. */
void call_find_failures(struct call *call, struct failures *failures);
