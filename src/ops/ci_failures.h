/* From a pull request, ref or run to what failed, and where each log is. Tools that use these set needs_flavour. */
#pragma once

#include "ops/ci_target.h"

struct failure {
    const struct json *check; /* name, description, html_url, and for a job also job_id and run_id */
    struct request log;       /* add a sink to it; its path is NULL when there is no log to ask for */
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
/* The request for a job's log. Fails the call, and returns false, on a server that has none. */
bool job_log_request(struct call *call, int64_t job_id, struct request *request);
