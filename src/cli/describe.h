/* A tool's row, written out for people and for programs. */
#pragma once

#include "engine/engine.h"

/* Markdown: the summary, and a line for each argument. */
void describe_as_text(struct arena *arena, struct buf *out, const struct tool *tool);
/* An object: what tools/list shows, and how the row maps onto the forge's API. */
void describe_as_json(struct arena *arena, struct buf *out, const char *toolset, const struct tool *tool);
