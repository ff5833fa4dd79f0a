/* Writes run one at a time, in the order of their calls: git fails, rather than waits, when its index is locked. */
#pragma once

#include "engine/call.h"

/* Continues with `successor` once every earlier write has ended. The turn lasts as long as the call. */
struct next write_lock_acquire(struct call *call, step *successor);
