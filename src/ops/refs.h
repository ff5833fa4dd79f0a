/* Refs resolved to commits. The raw routes serve the default branch for a ref that they do not recognise, so nothing
 * is read by ref. */
#pragma once

#include "engine/fetch.h"

/* Stays as it was given in the arguments; as {ref} in a route, and through ref_commit, it is the full SHA. */
extern const struct param param_ref;

/* An operation: sets `sha` to the full SHA of a branch, tag or commit, or of the default branch when `ref` is NULL. */
void call_resolve_ref(struct call *call, const char *ref, const char **sha);
/* The first step of a preparation that sends the full SHA in a ref's place. */
struct next prepare_ref(struct call *call);
/* The full SHA that a prepared ref argument stands for, or NULL when it was not given. */
const char *ref_commit(const struct call *call, const char *name);
bool is_full_sha(struct str text);
/* The route of one commit takes a final ".patch" or ".diff" for a format, so such a ref must be resolved first. */
bool ref_ends_like_a_format(struct str ref);
