/* A pull request's diff, of any size, on every forge. */
#pragma once

#include "engine/request.h"

/* An operation: streams the diff to the sink. Where the forge refuses a large diff, or has no route for one, it is put
 * together from the patches of the changed files. */
void call_read_pull_diff(struct call *call, int64_t index, const struct sink *sink, void *context);
