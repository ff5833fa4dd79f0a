/* Makes the calls of this process that write to one thing take turns, in the order in which they asked. */
#pragma once

#include "engine/call.h"

/* An operation that ends once every earlier holder of the key, in any letter case, has let go. The lock is held until
 * it is released, or the call's arena is freed. A call that takes two must take them in the same order as every other
 * call does. */
struct lock *call_lock(struct call *call, const char *key);
/* The same for a thing in the call's repository, such as ("issue", "12") or ("branch", "main"). */
struct lock *call_lock_in_repository(struct call *call, const char *kind, const char *name);
/* The same for whatever the call's tool has to hold, if anything. */
void call_lock_for_tool(struct call *call);
/* Harmless a second time. */
void lock_release(struct lock *lock);
