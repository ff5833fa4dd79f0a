/* Holds the lines of a log that are near its signs of failure, and quotes those that are worth most. */
#pragma once

#include "text/log_patterns.h"

/* A line whose surroundings may show the cause. */
struct log_place {
    int64_t line;
    const struct log_sign *sign;
    double weight;
};

/* The weightiest end of a step, or else the weightiest sign that a step printed. NULL if there is none. */
const struct log_place *log_weightiest(const struct log_place *places, size_t count, bool is_end);

struct log_excerpt *log_excerpt_new(struct arena *arena, struct log_signs *signs);
/* Takes each line in turn; `sign` may be NULL. Returns true when it is time for log_excerpt_trim. */
bool log_excerpt_add(struct log_excerpt *excerpt, int64_t number, struct str line, const struct log_sign *sign);
/* Forgets the lines that are neither recent nor near one of the places. */
void log_excerpt_trim(struct log_excerpt *excerpt, const struct log_place *places, size_t count);
/* Says that a step, or the runner's cleaning up, begins at this line. The latest such line is always held. */
void log_excerpt_start_step(struct log_excerpt *excerpt, int64_t number);
/* Says that the lines from this one to the latest are of little use, whatever they look like. */
void log_excerpt_set_routine(struct log_excerpt *excerpt, int64_t from_line);
/* Its `data` is NULL if that line is not held. */
struct str log_excerpt_line(const struct log_excerpt *excerpt, int64_t number);
/* Appends at most `budget` bytes of quoted lines, the weightiest place first. Call it once. */
void log_excerpt_write(struct log_excerpt *excerpt, const struct log_place *places, size_t count, size_t budget,
                       struct buf *out);
