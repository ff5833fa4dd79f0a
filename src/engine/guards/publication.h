/* Keeps what a caller has read in a private repository from reaching other readers unasked.
 *
 * A read only notes the repository's name, and costs no request. Who can see each repository is looked up when the
 * caller comes to write to another one. */
#pragma once

#include "engine/call.h"

/* Notes that the caller has been given contents of "owner/repo" on the call's connection, or of the checkout. */
void publication_note_read(const struct call *call, const char *repository);
void publication_note_checkout(const struct call *call);

/* For the engine: an operation that guards a write to the call's own repository, a new public one, or a fork. */
void call_guard_write(struct call *call);
/* An operation, for each further repository that a call will write to, before its first write; concerns_are_settled
 * must follow. */
void call_guard_publication(struct call *call, const char *repository);
/* Why a request must not write to that repository, or NULL. This stops a tool that has left out the above. */
const char *publication_denial(const struct call *call, const char *repository);
