/* Changes to the labels, assignees, milestone and state of several issues. */
#pragma once

#include "engine/call.h"

struct issue_change {
    /* An item of triage_issues' "changes". Its names are rewritten to their proper spelling. */
    struct json *asked;
    bool is_locked; /* the caller holds the issue's lock already */

    struct outcome outcome;
    bool not_started;         /* because the process was told to end */
    struct json *applied;     /* the names of the members of `asked` that took effect */
    struct json *not_applied; /* the members, or their parts, that the forge accepted and ignored */
    struct json *assignees;   /* afterwards */
    bool removed_label;       /* the issue had one of "remove_labels" */
    int64_t comment_id;
};

/* An operation. It fails, with nothing changed, unless every name and issue exists. From then on, an issue's failure
 * is its own outcome. */
void call_change_issues(struct call *call, struct issue_change *changes, size_t count);
/* The same for the call's own issue, asking for one member. */
void call_change_issue(struct call *call, struct issue_change *change, const char *member, const struct json *value);
/* An operation: takes the lock of the call's own issue or pull request, until the call ends. */
void call_lock_issue(struct call *call);
