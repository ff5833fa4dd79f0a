/* Branches, for the tools that must have one and not just any ref. */
#pragma once

#include "engine/fetch.h"

extern const struct param param_branch;

/* A parameter check: a name that git allows for a new branch. */
const char *check_branch_name(struct arena *arena, struct str *text);
/* The first step of a preparation that fails unless the branch exists. */
struct next prepare_branch(struct call *call);
/* Fails the call after the forge refused to make a branch: with the branch whose name clashes, if there is one, and
 * else with `refusal`. */
struct next fail_new_branch(struct call *call, const char *name, const struct outcome *refusal);
