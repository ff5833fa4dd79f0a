/* Arguments that reach git's command line. None can become an option, or lead outside the checkout. */
#pragma once

#include "engine/call.h"

/* Parameter checks. */
const char *check_revision_or_range(struct arena *arena, struct str *text);
const char *check_revision(struct arena *arena, struct str *text);

/* The first step of a preparation that refuses a name which is both a branch and a tag, at different commits. */
struct next prepare_revision(struct call *call);

extern const struct param param_git_path, param_git_revision;

/* Rewrites the argument, a path or a list of them, to start at the checkout's root. False after failing the call. */
bool confine_paths(struct call *call, const struct param *param);
/* A confined path as a pathspec that matches only itself. */
const char *literal_pathspec(struct call *call, struct str path);
