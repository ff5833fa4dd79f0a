/* Refs resolved to commits. */
#pragma once

#include "engine/fetch.h"

/* Stays as it was given in the arguments; as {ref} in a route, and through ref_commit, it is the full SHA. */
extern const struct param param_ref;
/* For a tool that resolves it itself. */
extern const struct param param_unprepared_ref;

/* An operation of one round trip: sets `sha` to the full SHA of a branch, tag or commit, or of the default branch when
 * `ref` is NULL. Ancestors such as "main~1" are understood. It fails for a name that is both a branch and a tag, unless
 * the two are at one commit. */
void call_resolve_ref(struct call *call, const char *ref, const char **sha);
/* "refs/heads/" and the name; NULL for NULL. */
const char *branch_ref(struct arena *arena, const char *branch);

/* The first step of a preparation that sends the full SHA in a ref's place. */
struct next prepare_ref(struct call *call);
/* The full SHA that a prepared ref argument stands for, or NULL when it was not given. */
const char *ref_commit(const struct call *call, const char *name);
bool is_full_sha(struct str text);
/* Whether a name, without an ending such as "~1", leaves open which of the two it is. */
bool may_be_branch_or_tag(struct str name);
/* `place` names the repository. */
struct next fail_ambiguous_ref(struct call *call, const char *ref, const char *place);
/* Whether the route of one commit takes the ref. It refuses "main~1", and takes a final ".diff" for a format. */
bool ref_is_plain(struct str ref);
