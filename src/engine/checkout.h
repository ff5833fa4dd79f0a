/* The local checkout as a call sees it: whether the caller may use it, and where its remotes lead. */
#pragma once

#include "engine/call.h"
#include "workspace/workspace.h"

/* Gives the engine its workspace, if the configuration names one. The connections found there join its forges. */
void target_open_workspace(struct engine *engine);

/* Continues with `successor` once what is known about the workspace is current. */
struct next target_await(struct call *call, step *successor);

/* NULL when there is none, or it is not this caller's to see. Keep no pointer into it beyond the current step. */
const struct checkout *target_checkout(const struct engine *engine, const struct caller *caller);
/* The remote that owner and repo default to, or NULL. */
const struct remote *target_remote(const struct engine *engine, const struct caller *caller);

/* The first remote of the repository that the arguments name, on the call's forge if that is chosen. */
const struct remote *target_remote_named(const struct call *call);
