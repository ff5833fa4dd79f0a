/* Writes the change to one file as a patch that `git apply` takes. */
#pragma once

#include "text/line_diff.h"

struct patch_file {
    struct str path;
    const char *mode; /* git's, such as "100644"; NULL where the file does not exist */
    const char *sha;  /* of the blob; NULL if unknown */
};

/* All that precedes the content. One of the three below follows it, unless the content stays the same. */
void patch_add_header(struct buf *out, const struct patch_file *before, const struct patch_file *after);
/* The diff is finished. Adds nothing if its texts are equal. */
void patch_add_hunks(struct buf *out, const struct patch_file *before, const struct patch_file *after,
                     const struct line_diff *diff);
/* The line "`subject` a/path and b/path differ". With the subject PATCH_BINARY and full SHAs in the header, git takes
 * the new content from the repository. */
void patch_add_difference(struct buf *out, const char *subject, const struct patch_file *before,
                          const struct patch_file *after);
#define PATCH_BINARY "Binary files"
/* The whole new content, in a form that git copies byte for byte. The header needs full SHAs. It is written 64 KiB at a
 * time: begin, and continue until that returns false. The content is borrowed. */
struct patch_literal *patch_begin_literal(struct arena *arena, struct buf *out, struct str content);
bool patch_continue_literal(struct patch_literal *literal, struct buf *out);
