/* Writes worked-out changes into the body of a request to ENDPOINT_COMMIT_FILES. */
#pragma once

#include "tools/code/change_set.h"

/* An operation, which adds the member `files` to an open object. It frees each change's content once that is encoded,
 * since the forge may take long to answer. */
void call_encode_changes(struct call *call, const struct change_set *set, struct buf *body);
