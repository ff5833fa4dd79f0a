/* What one line of a CI log says: about a failure, or about where the job's steps begin and end. */
#pragma once

#include "base/arena.h"

enum log_role {
    /* What a step prints, from the weakest sign of failure to the strongest. */
    LOG_HARMLESS,   /* it may use the words of a failure, but reports none */
    LOG_HINT,       /* it only might report a failure */
    LOG_SUMMARY,    /* it says that something failed, without saying why */
    LOG_MESSAGE,    /* an error message, which passing jobs print too */
    LOG_FAILURE,    /* a failed test, a compiler's error or a crash */
    LOG_ANNOTATION, /* an error that the runner was told about; an action that fails may report nothing else */

    /* The rest are the runner's own lines. */
    LOG_STEP_START,
    LOG_PROMPT, /* "$ command": a step on Travis and GitLab, but package managers print it too */
    LOG_STEP_FAILED,
    LOG_STEP_EXCUSED, /* it failed, and the workflow allows that */
    LOG_JOB_END,      /* only cleaning up follows */
    /* GitHub Actions opens a step with a group of lines that holds its script and its settings. */
    LOG_GROUP_START,
    LOG_STEP_SHELL,
    LOG_STEP_SETTINGS,
    LOG_GROUP_END,
};

struct log_sign {
    enum log_role role;
    int weight;        /* how likely such a line is to show the cause, up to 100 */
    int before, after; /* how many lines away its context is worth half as much */
};

enum { LOG_MAX_SIGNS = 32 };

/* The compiled patterns, which any number of logs may share. */
struct log_signs *log_signs_new(struct arena *arena);
/* NULL for a line that says nothing of the kind. */
const struct log_sign *log_sign_of(struct log_signs *signs, struct str line);
/* A number below LOG_MAX_SIGNS that no other sign has. */
size_t log_sign_index(const struct log_sign *sign);

/* What a line is worth as the context of another. */
enum log_context { LOG_ORDINARY, LOG_PASSED, LOG_ROUTINE, LOG_STACK_FRAME, LOG_BLANK };

enum log_context log_context_of(struct log_signs *signs, struct str line);
