/* Finds, in one pass and bounded memory, the few places in a log that show why it failed. */
#pragma once

#include "text/log_lines.h"
#include "text/log_patterns.h"

struct log_causes *log_causes_new(struct arena *arena, struct log_signs *signs);
/* For a log_reader. */
bool log_causes_add(void *causes, const struct log_block *block);
/* Appends at most `budget` bytes of quoted lines, the likeliest place first. Returns false if no line is a clear sign
 * of failure; the log's end is then among what is shown. */
bool log_causes_write(struct log_causes *causes, size_t budget, struct buf *out);
