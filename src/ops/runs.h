/* Lists runs or, for those to whom the forge does not list them, the jobs that have started. */
#pragma once

#include "engine/listing.h"

extern const struct param param_run_id, param_job_id;

struct run_query {
    const char *status, *event, *branch, *head_sha; /* NULL for any */
    int64_t skip, take;
    field_set fields;
};

struct runs {
    struct rows rows;
    /* Why the rows are only the jobs that have started, with their runs' members, or only those jobs' runs; else NULL.
     */
    const char *only_started_jobs;
    /* These are for all the runs of a commit. */
    const char *unread;     /* why some may be lacking, or NULL */
    bool has_no_actions;    /* they are turned off in the repository */
    int64_t searched_since; /* if not 0, jobs that started before this time were not looked at */
};

/* Operations. */
void call_read_runs(struct call *call, const struct run_query *query, struct runs *runs);
/* Fails only for what is worth another try. `existed_at`, if not 0, is a time when the commit is known to have existed.
 */
void call_read_commit_runs(struct call *call, const char *sha, int64_t existed_at, struct runs *runs);
