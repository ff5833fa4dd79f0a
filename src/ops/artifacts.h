/* Artifacts on a forge whose API has none, where a run's web page lists them by name. */
#pragma once

#include "ops/run_detail.h"

/* An operation: sets `rows` to the run's artifacts, in the model's fields and with handles for ids. */
void call_read_page_artifacts(struct call *call, int64_t run_id, struct json **rows);
/* An operation: sets `request` to that for the zip of an artifact, whose id may be a handle. Add a sink to it. */
void call_locate_artifact(struct call *call, int64_t id, struct request *request);
