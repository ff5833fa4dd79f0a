/* Finds out whether a forge is Forgejo or Gitea, and which version. */
#pragma once

#include "engine/call.h"

/* Whether they are unknown, or were learnt too long ago. */
bool flavour_is_due(const struct call *call);
/* An operation, after which the call's forge has its kind and version. Costs nothing while they are known. */
void call_learn_flavour(struct call *call);
/* The first step of a child call that asks again regardless. */
struct next flavour_detect(struct call *call);
/* Fails the call, and returns false, when the forge lacks the endpoint. */
bool require_endpoint(struct call *call, enum endpoint_id id);
