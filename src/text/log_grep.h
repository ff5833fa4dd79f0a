/* The lines of a log that match, with their context, until a budget is full. */
#pragma once

#include "text/log_lines.h"
#include "text/log_quote.h"
#include "text/pattern.h"

/* Set the first group of fields, and give log_grep_add to a log_reader. */
struct log_grep {
    struct pattern *pattern;
    int64_t from_line;   /* earlier lines are only context */
    int64_t context;     /* at most LOG_MAX_CONTEXT */
    size_t budget;       /* the first match is shown regardless, with narrower lines */
    struct buf *out;     /* empty */
    struct buf *backlog; /* empty, or NULL never to pause; it holds blocks, each followed by its text */

    int64_t matches;    /* shown */
    int64_t next_line;  /* the first match that was not, or 0 */
    int64_t gave_up_at; /* the line on which the pattern was too costly, or 0 */

    struct log_history history;
    int64_t last_match, last_shown;
    size_t match_start; /* where the last match, with the context before it, begins in `out` */
};

/* A regular expression that ignores letter case. Errors are as for pattern_new. */
struct pattern *log_grep_pattern(struct arena *arena, struct str query, const char **error);
bool log_grep_add(void *grep, const struct log_block *block);
/* A slow pattern leaves a backlog. While there is one, stop reading, and call log_grep_resume in turns of the loop. */
bool log_grep_is_behind(const struct log_grep *grep);
/* False once no more input is needed. */
bool log_grep_resume(struct log_grep *grep);
