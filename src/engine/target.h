/* Which connection and repository a call is about. */
#pragma once

#include "engine/checkout.h"

/* Sets the call's forge, owner and repo, then continues with `successor`. */
struct next target_choose(struct call *call, step *successor);

/* For a tool that needs a repository only sometimes: sets owner and repo, or fails the call. */
void target_choose_repository(struct call *call);

/* Makes "owner/repo" the repository of this call and of all that share its arguments. Ask may_reach first. */
void call_move_to(struct call *call, const char *repository);
/* The same for a child alone, which has just been spawned. */
void child_move_to(struct call *child, const char *repository);
/* A child without steps, on which to start operations in that repository. */
struct call *call_in(struct call *call, const char *repository);
/* The "owner" of "owner/repo". On GitLab it may hold slashes. */
struct str repository_owner(struct str repository);
/* An operation for the guards: a child that reads about a repository on any of the caller's connections, with the token
 * that a read gets there, whatever the call itself does. It is not started where the caller could not read,
 * and its failure is ignored. */
#define call_look_up(call, first, state, connection, repository)                                                       \
    call_start_look_up(call, then(first), state, SIZE_AT(state), connection, repository)
void call_start_look_up(struct call *call, struct next first, void *state, size_t state_size, const char *connection,
                        const char *repository);

/* NULL when the caller has no connection of that name. */
struct forge *target_forge_named(const struct engine *engine, const struct caller *caller, const char *name);
/* NULL when the caller has none. */
struct forge *target_default_forge(const struct engine *engine, const struct caller *caller);
/* What to tell someone who has configured no connection. */
extern const char target_how_to_configure[];
