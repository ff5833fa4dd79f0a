/* Replacing assignees. The forge changes the other fields and drops the old assignees before it refuses a new one. */
#pragma once

#include "engine/call.h"

/* An operation, to precede an edit that has param_assignees: fails, with nothing lost, unless the forge takes them all.
 * The caller holds the lock. */
void call_secure_assignees(struct call *call);
