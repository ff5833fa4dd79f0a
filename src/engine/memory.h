/* Bounds the memory that the calls in flight hold together. Small calls are never refused. */
#pragma once

#include "engine/call.h"

/* For all large calls together, where no daemon sets a limit. */
#define USUAL_CALL_MEMORY (128 * MIB)

/* One invocation's share. */
struct memory_share {
    const struct arena *arena;
    size_t received, charged;
    bool has_written; /* from then on it is not refused, since it could not be tried again */
};

/* For each piece of a reply that the call takes in. False when the call has grown large and there is no room for it. */
bool memory_admit(struct call *call, size_t received);
void memory_release(struct call *call);
