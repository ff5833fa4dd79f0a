/* The patch that ENDPOINT_COMMIT_PATCH takes, written in slices. It removes each old file whole, and then adds each new
 * one. The forge would merge an ordinary patch into a file that has changed, and would strip its trailing white space.
 * In this form git refuses a file that has changed, and stores exact bytes. */
#pragma once

#include "ops/trees.h"

/* One file's change. Either side may be absent. */
struct replacement {
    struct tree_entry removed, added;
    const struct buf *content; /* of `added`; NULL if the repository has its blob already */
};

/* An operation: writes the member "content" of an open JSON object. */
void call_encode_patch(struct call *call, const struct replacement *files, size_t count, struct buf *body);
