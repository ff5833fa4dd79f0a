/* Streams a job's log as text, from the API, the forge's web pages or Woodpecker. */
#pragma once

#include "ops/run_detail.h"

struct job_log {
    int64_t job_id;
    const struct sink *sink;
    void *context;
    const char *range;            /* a Range header's line, or NULL. The sink's on_head shows whether it was heeded */
    const struct run_detail *run; /* optional: the job's run, if it is at hand */
    bool is_from_forge;           /* the id is not one that a caller typed, so the job is known to exist */

    struct fetch *fetch;    /* that feeds the sink, for fetch_pause */
    struct outcome outcome; /* has the status 404 when its error says why there is no log to be had */
};

/* An operation, which leaves a failure in `outcome`. */
void call_read_job_log(struct call *call, struct job_log *log);
