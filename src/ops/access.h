/* For a call that reaches beyond its own tool and repository, which are all that the engine puts to policy. */
#pragma once

#include "engine/call.h"

/* Each of these two fails the call, and returns false, where policy refuses. */
bool may_reach(struct call *call, const char *repository);
/* For an argument that does another tool's work. */
bool may_act_as(struct call *call, const char *tool_name, const char *argument);

/* An operation: fails unless the repository that the call would create is allowed. It belongs to the argument
 * "organization", or else to the caller. */
void call_check_new_repository(struct call *call, const char *name);
/* An operation: finds the repository behind the first part of "owner:branch", and fails unless it is allowed. */
void call_find_relative(struct call *call, struct str source, const char **repository);
/* The first step of a preparation that fails unless the fork behind "owner:branch" is allowed. */
struct next prepare_head(struct call *call);
/* A listing's filter: whether a repository's full name starts with `prefix`, such as "owner/". */
bool repository_has_prefix(struct call *call, void *prefix, const struct json *repository);
