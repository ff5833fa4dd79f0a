/* Merges two changes to one text, as git does. */
#pragma once

#include "text/line_diff.h"

/* Both diffs are finished, and have the same old text. Appends that text with the changes of both. False for a
 * conflict: they change the same or neighbouring lines, and not in the same way. */
bool merge_lines(struct buf *out, const struct line_diff *ours, const struct line_diff *theirs);
