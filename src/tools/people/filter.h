/* "owner" and "repo" as optional filters, for tools that span repositories. A checkout supplies no default. */
#pragma once

#include "engine/call.h"

extern const struct param param_only_owner, param_only_repo;

struct repository_filter {
    const char *owner, *repo; /* each may be NULL, but a repo has an owner */
};

/* Leaves the two arguments resolved, as a repository tool has them. False after failing the call, for arguments that do
 * not fit together or a repository that is not allowed. */
bool repository_filter_read(struct call *call, struct repository_filter *filter);
/* A listing's filter, with one of these as its context. */
bool repository_filter_keeps(struct call *call, void *filter, const struct json *row);
