/* Who can be assigned. An edit with an assignee that the forge refuses is left half done, with the old assignees gone,
 * so they are checked first. */
#pragma once

#include "engine/fetch.h"

struct assignable {
    struct response offered; /* the repository's members; a token with only the issue scope cannot read them */
    bool has_outsider;       /* a user who was checked is not among them, so that only trying will tell */
};

/* Operations, in this order. The second fails if a user in the list cannot be assigned. */
void call_read_assignable(struct call *call, struct assignable *assignable);
void call_check_assignees(struct call *call, struct assignable *assignable, const struct json *users);
bool assignable_offers(const struct assignable *assignable, struct str user);
