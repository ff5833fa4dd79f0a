/* All that was said on a pull request. */
#pragma once

#include "engine/listing.h"

/* An operation: sets `notes` to the model's notes, oldest first, with compact bodies. */
void call_read_notes(struct call *call, int64_t index, bool optional, struct response *notes);
