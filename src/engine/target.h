/* Which connection and repository a call is about. */
#pragma once

#include "engine/checkout.h"

/* Sets the call's forge, owner and repo, then continues with `successor`. */
struct next target_choose(struct call *call, step *successor);

/* For a tool that needs a repository only sometimes: sets owner and repo, or fails the call. */
void target_choose_repository(struct call *call);

/* NULL when the caller has none. */
struct forge *target_default_forge(const struct engine *engine, const struct caller *caller);
/* What to tell someone who has configured no connection. */
extern const char target_how_to_configure[];
