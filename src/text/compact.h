/* Markdown as a reader sees it at first: no HTML comments, collapsed blocks reduced to their summary, and no runs of
 * blank lines. Code is left alone, and so is markup that is never closed. */
#pragma once

#include "base/buf.h"

void compact_markdown(struct buf *out, struct str text);
