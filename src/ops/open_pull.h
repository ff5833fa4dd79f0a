/* Opens a pull request for a branch that a tool has just committed to. From a fork it goes to the parent. */
#pragma once

#include "engine/fetch.h"

struct new_pull {
    const struct json *repository; /* the row of the call's repository, which has the branch */
    const char *target;            /* "owner/repo"; NULL for the parent of a fork, and else that same repository */
    const char *head;
    const char *base; /* NULL, like the name of the repository's default branch, is the target's default branch */
    struct str title, body;

    struct response opened, target_row;
    struct outcome outcome;
};

/* An operation for a step before the one that commits: settles the target, and fails the call unless it may be written
 * to. It returns false if that is clear at once. */
bool new_pull_check(struct call *call, struct new_pull *pull);
/* An operation that leaves any failure in `outcome`. */
void call_open_pull(struct call *call, struct new_pull *pull);
/* Writes the member pull_request, or else pull_request_error. */
void new_pull_add(struct buf *out, const struct new_pull *pull);
