/* Finds out whether a forge is Forgejo or Gitea, and which version. */
#pragma once

#include "engine/call.h"

/* An operation, after which the call's forge has its kind and version. Costs nothing while they are known. */
void call_learn_flavour(struct call *call);
/* The first step of a child call that asks again regardless. */
struct next flavour_detect(struct call *call);
