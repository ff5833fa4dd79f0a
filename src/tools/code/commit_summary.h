/* A commit with its changed files, a part at a time. */
#pragma once

#include "engine/call.h"

/* An operation that writes the whole reply for the commit that the argument "sha" names. A long message comes first and
 * once, and the files follow; the reply's "next" leads on. A failure is left in `outcome`. */
void call_reply_commit(struct call *call, struct outcome *outcome);
