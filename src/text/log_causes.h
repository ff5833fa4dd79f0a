/* Finds, in one pass and bounded memory, the few places in a log that show why it failed. */
#pragma once

#include "text/log_lines.h"
#include "text/log_patterns.h"

/* `job_name` may end in the job's matrix values, as "test (linux, 3.12)" does. It must outlive the result. */
struct log_causes *log_causes_new(struct arena *arena, struct log_signs *signs, struct str job_name);
/* For a log_reader. */
bool log_causes_add(void *causes, const struct log_block *block);
/* Call it after the last line, and before the functions below. Returns whether any line is a clear sign of failure. */
bool log_causes_finish(struct log_causes *causes);
/* Whether two jobs report the same failures, apart from numbers, times and their matrix values. */
bool log_causes_alike(const struct log_causes *a, const struct log_causes *b);
/* Appends at most `budget` bytes of quoted lines, the likeliest place first. Call it once. */
void log_causes_write(struct log_causes *causes, size_t budget, struct buf *out);
