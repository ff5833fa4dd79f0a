/* A repository that was renamed or transferred answers under its old name with a redirect. Following that would leave
 * the old name in the call's comparisons, bodies, locks and reply, so the whole call starts again under the new one. */
#pragma once

#include "engine/call.h"

/* One invocation's. It outlives the first attempt. */
struct move {
    struct arena *arena;
    struct call *root;
    const char *from; /* "owner/repo" as the call was given it; NULL for a call without one */
    const char *to;   /* NULL unless it has moved */
    bool is_due;      /* the first attempt is ending for this reason */
    bool is_too_late; /* the repository has answered, or something has been written */
};

/* For a redirect of a request to `repository`. True if it shows such a move, which ends the attempt. */
bool move_notice(struct call *call, const char *repository, const struct url *to);
/* For any other answer. */
void move_rule_out(struct call *call, const char *repository, bool is_write);
/* Once the call's repository is chosen: remembers it or, in the second attempt, replaces it. */
void move_apply(struct call *call);
/* Tells of the move in a finished reply. */
void move_report(struct call *call);
