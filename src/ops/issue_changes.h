/* Changes to the labels, assignees, milestone and state of several issues. */
#pragma once

#include "engine/call.h"

/* One thing that a change may ask for, and how it went. */
struct change_part {
    /* A name or a list of names, or NULL if it is not asked for. Labels and "me" are rewritten to their proper names.
     */
    struct json *value;
    bool is_applied;
    const struct json *ignored; /* the value, or those of its items, that the forge accepted and did not apply */
};

struct issue_change {
    int64_t index;
    struct change_part remove_labels, add_labels, add_assignees, remove_assignees, milestone, state;
    struct str comment;
    bool is_locked; /* the caller holds the issue's lock already */

    /* The rest is the result. */
    struct outcome outcome;
    bool not_started;              /* because the process was told to end */
    bool has_applied, has_ignored; /* in any part */
    const struct json *assignees;  /* afterwards */
    bool removed_label;            /* the issue had one of `remove_labels` */
    int64_t comment_id;
};

/* An operation. It fails, with nothing changed, unless every name and issue exists. From then on, an issue's failure
 * is its own outcome, and so is a label that could only be assumed. */
void call_change_issues(struct call *call, struct issue_change *changes, size_t count);
/* For a tool that changes its own issue or pull request in another way. */
extern const struct tool_lock issue_lock;
