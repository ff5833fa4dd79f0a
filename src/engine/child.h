/* The operation that runs git. */
#pragma once

#include "engine/call.h"
#include "workspace/git.h"

struct child {
    /* Optional, and set beforehand: takes the output as it arrives. Returns false to stop, which is no failure. */
    bool (*on_output)(void *context, struct str bytes);
    void *context;
    bool optional; /* a status other than 0 does not end the call */

    struct buf *output; /* without on_output */
    int status;         /* as in process/process.h */
    const char *errors;
};

/* Runs git in the workspace's checkout, with `input` on its standard input. */
void call_git(struct call *call, enum git_mode mode, const char *const *arguments, struct str input,
              struct child *child);
/* The output without white space around it. */
const char *child_text(struct call *call, const struct child *child);
