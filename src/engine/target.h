/* Which connection and repository a call is about. */
#pragma once

#include "engine/call.h"
#include "workspace/workspace.h"

/* Gives the engine its workspace, if the configuration names one. The connections found there join its forges. */
void target_open_workspace(struct engine *engine);

/* Continues with `successor` once what is known about the workspace is current. */
struct next target_await(struct call *call, step *successor);
/* Sets the call's forge, owner and repo, then continues with `successor`. */
struct next target_choose(struct call *call, step *successor);

/* NULL when there is none, or it is not this caller's to see. Keep no pointer into it beyond the current step. */
const struct checkout *target_checkout(const struct engine *engine, const struct caller *caller);
/* The remote that owner and repo default to, or NULL. */
const struct remote *target_remote(const struct engine *engine, const struct caller *caller);
/* Whether the call's repository is one of the checkout's remotes. */
bool target_is_workspace(const struct call *call);

struct current_branch {
    const char *name;    /* as the remote calls it; NULL when there is none */
    const char *owner;   /* of the repository that it is pushed to: for a fork, not the call's owner */
    const char *why_not; /* without a name: a clause such as "the checkout is on no branch" */
};

/* An operation: the branch that is checked out, if the call's repository is the workspace's. Having none is no
 * failure. */
void call_current_branch(struct call *call, struct current_branch *branch);

/* NULL when the caller has none. */
struct forge *target_default_forge(const struct engine *engine, const struct caller *caller);
/* What to tell someone who has configured no connection. */
extern const char target_how_to_configure[];
