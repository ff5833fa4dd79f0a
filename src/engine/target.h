/* Which connection and repository a call is about. */
#pragma once

#include "engine/call.h"

/* Continues with `successor` once what is known about the workspace is current. */
struct next target_await(struct call *call, step *successor);
/* Sets the call's forge, owner and repo, then continues with `successor`. */
struct next target_choose(struct call *call, step *successor);

bool target_has_checkout(const struct engine *engine);
/* Whether calls may leave out owner and repo. */
bool target_has_repository(const struct engine *engine);
/* NULL when the caller has none. */
struct forge *target_default_forge(const struct engine *engine, const struct caller *caller);
/* What to tell someone who has configured no connection. */
extern const char target_how_to_configure[];
