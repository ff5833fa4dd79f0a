/* What a line of build or test output says about a failure. */
#pragma once

#include "base/arena.h"

struct log_sign {
    int score;         /* how likely such a line is to show the cause, up to 100 */
    int before, after; /* the lines of context that go with it */
    int vouches;       /* it says that something failed, so signs within this many lines before it count for more */
    const char *pattern;
};

/* Below this, a sign only uses a word that failures use. */
enum { LOG_SIGN_TELLING = 45 };

struct log_signs *log_signs_new(struct arena *arena);
/* NULL for a line that shows no failure. */
const struct log_sign *log_sign_of(struct log_signs *signs, struct str line);
/* Whether the line reports a test that passed or was skipped. */
bool log_line_passes(struct log_signs *signs, struct str line);
