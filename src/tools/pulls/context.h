/* get_pull_request_context: context.c reads a pull request and writes its header and diff, and context_lists.c fits its
 * lists into the budget. */
#pragma once

#include "ops/merge_state.h"
#include "ops/notes.h"

enum {
    CONTINUATION_BYTES = 1100, /* for the calls in "more", and the members around the parts */
    LEAST_BODY = 120,
};

struct context {
    struct ci_target target;
    size_t budget;
    struct settled_pull pull;
    struct merge_state merge;
    struct notes notes;
    struct rows files;
    struct buf *diff_start;
    struct outcome diff;
    struct diff_window *window;
    struct json *more; /* for each part that was cut, the call that reads it */
};

/* These take the context from the call's state. */

/* Writes each reviewer's latest review. */
void context_add_reviews(struct call *call, struct buf *out);
/* Writes the body of `pull`, the threads, the conversation and the files, and leaves room for the diff. */
void context_add_lists(struct call *call, struct buf *out, const struct json *pull);
/* Notes that a part goes on in another tool, from `cursor`. */
void context_continue(struct call *call, const char *part, const char *tool, const struct cursor *cursor);
/* What is left of the budget once that many bytes are used. */
size_t context_room(const struct context *context, size_t used);
