/* Does the same work for many items, a bounded number at a time. */
#pragma once

#include "engine/call.h"

/* Half of the connections that the pool keeps to one forge. */
enum { FAN_OUT_WIDTH = 16 };

/* An operation. `start` begins the operations for one item on `worker`, which takes the next item when they have
 * settled. Items are started in order, and one that fails ends them all unless its operations are optional. */
void call_fan_out(struct call *call, size_t count, size_t width,
                  void (*start)(struct call *worker, void *context, size_t index), void *context);
