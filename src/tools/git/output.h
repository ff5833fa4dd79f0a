/* Reads git's -z output as it arrives, and keeps as many rows made from it as one reply holds. */
#pragma once

#include "engine/child.h"

/* A longer field is cut there. */
#define MAX_FIELD_BYTES (16 * KIB)

/* A reader of fields that each end in a NUL. Embed it. */
struct fields {
    struct child git;
    /* The field ends in a NUL, and is gone when this returns. Returns false to stop git. */
    bool (*on_field)(struct fields *fields, struct str field);
    struct buf *partial;
};

/* An operation: a read whose output goes to `on_field`. */
void call_git_fields(struct call *call, const char *const *arguments, struct fields *fields,
                     bool (*on_field)(struct fields *fields, struct str field));
/* Moves the start of `bytes` into a field, and says whether that is now whole. */
bool field_gather(struct buf *field, struct str *bytes);

/* Rows from the call's cursor on. */
struct row_window {
    struct buf *kept; /* JSON objects joined by commas */
    struct buf *row;  /* the caller writes the next row's members here */
    int64_t skip, seen, count;
    size_t budget;
    bool full;
};

void row_window_init(struct call *call, struct row_window *window);
/* Takes the row that was written. */
void row_window_add(struct row_window *window);
/* Writes count, items and, for a read that has more, next; and closes the reply. */
struct next reply_rows(struct call *call, const struct row_window *window);
