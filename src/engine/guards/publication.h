/* Keeps what a caller has read in a private repository from reaching a public one unasked.
 *
 * A read only notes the repository's name, and costs no request. Who can see each repository is looked up when the
 * caller comes to write to another one. */
#pragma once

#include "engine/call.h"

/* Notes that the caller has been given contents of "owner/repo" on the call's connection, or of the checkout. */
void publication_note_read(const struct call *call, const char *repository);
void publication_note_checkout(const struct call *call);

/* An operation, for each repository that a call will write to, before its first write; concerns_are_settled must
 * follow. The engine does this for the call's own repository. */
void call_guard_publication(struct call *call, const char *repository);
/* Why a request must not write to that repository, or NULL. This stops a tool that has left out the above. */
const char *publication_denial(const struct call *call, const char *repository);
