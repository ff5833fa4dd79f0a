/* Runs and their jobs. */
#pragma once

#include "engine/listing.h"

extern const struct param param_run_id, param_job_id;

struct run_query {
    const char *status, *event, *branch, *head_sha; /* NULL for any */
    int64_t skip, take;
    field_set fields;
    bool optional;
};

struct runs {
    struct rows rows;
    /* Why the rows are only the jobs that have started, with their runs' members but no ids; else NULL. */
    const char *only_started_jobs;
};

/* Operations. */
void call_read_runs(struct call *call, const struct run_query *query, struct runs *runs);
void call_read_run(struct call *call, int64_t run_id, struct response *run);
void call_read_jobs(struct call *call, int64_t run_id, struct rows *jobs);
