/* Replaces exact text in a file, leaving every other byte as it was. */
#pragma once

#include "base/arena.h"

/* `old_text`, which is not empty, must occur once. Line feeds in both texts stand for CRLF where the file has that,
 * and the reverse. */
struct text_edit {
    struct buf *file;
    struct str old_text, new_text;
    const char *problem;            /* why nothing was changed, in words that help to correct the edit, or NULL */
    struct nearest_search *nearest; /* for the text that is most like an absent one */
};

/* Does a slice of the work. Call it again as long as it returns true. */
bool edit_advance(struct arena *arena, struct text_edit *edit);
