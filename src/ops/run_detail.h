/* One run with its jobs, from wherever they can be had: the API, the forge's web pages, or Woodpecker. */
#pragma once

#include "engine/listing.h"
#include "forge/handles.h"

struct run_detail {
    struct outcome outcome;
    struct json *row;  /* NULL after a failure */
    struct json *jobs; /* rows; NULL when they were not asked for, or cannot be had */
    const char *why_no_jobs;
    int64_t attempt;           /* from a web page: the latest of the job whose handle was given */
    const char *ci_repository; /* Woodpecker's id for the repository */
};

enum run_reading {
    RUN_ALONE = 0,
    RUN_WITH_JOBS = 1,
    RUN_OPTIONAL = 2,
    RUN_FOR_LOGS = 4, /* only changes the words of a failure */
};

/* An operation. `id` is a run's, or any handle of it or of one of its jobs. With RUN_OPTIONAL a failure is left in
 * `outcome`. */
void call_read_run(struct call *call, int64_t id, unsigned reading, struct run_detail *detail);
/* The row of the job with that id, or NULL. */
struct json *run_detail_job(const struct run_detail *detail, int64_t job_id);
/* Whether a pipeline is of this repository and commit. Anybody who can post a status chooses its link. */
bool run_detail_is_behind(const struct run_detail *pipeline, const struct check *status, const char *sha);
/* Why a request for a web page failed, for a person: most often the repository is private. `wanted` is the route of the
 * API that the page stands in for. */
struct outcome page_failure(struct call *call, enum endpoint_id wanted, struct handle handle,
                            const struct outcome *outcome);
