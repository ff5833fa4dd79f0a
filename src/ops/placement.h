/* Where a review comment is now. Gitea and Forgejo only keep the number that its line once had, so the line is followed
 * from that version of the file to the present one. Every tool that shows a comment's line gets it here. */
#pragma once

#include "engine/call.h"
#include "text/excerpt.h"

enum line_state {
    LINE_UNCHECKED, /* until call_place_comments has run */
    LINE_CURRENT,
    LINE_OUTDATED, /* it has been changed or removed */
    LINE_UNKNOWN,  /* the file could not be read */
};

struct placement {
    struct str path; /* empty for a thread that is about no file */
    bool on_old_side;
    enum line_state state;
    int64_t line; /* while it is current; 0 for a comment on a whole file */
    struct excerpt code;

    /* What the forge keeps of the moment at which the comment was written. */
    int64_t stored_line;
    int64_t written_line;      /* in the review's commit or, on the old side, in its merge base */
    const char *review_commit; /* may be NULL */
    const char *blamed_commit; /* the one that stored_line counts in, where that is not the review's; else NULL */
    int64_t drafted_seconds;   /* from the comment until its review last changed */
};

/* From the rows of a comment and of its review, which may be NULL. It borrows them. Learn the flavour first. */
struct placement placement_of(const struct call *call, const struct json *comment, const struct json *review);
/* An operation. `pull` has the true head_sha. It reorders the array. */
void call_place_comments(struct call *call, const struct json *pull, struct placement **placements, size_t count);

/* Writes path, line or old_line, and outdated. */
void placement_add(struct buf *out, const struct placement *placement);
/* Writes outdated alone. */
void placement_add_outdated(struct buf *out, const struct placement *placement);
/* Writes code, which ends with the line that was commented on, as it was then. */
void placement_add_code(struct buf *out, const struct placement *placement);
