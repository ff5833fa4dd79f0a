/* How git is run in a checkout. */
#pragma once

#include "process/process.h"
#include "workspace/checkout.h"

/* A read runs no program that configuration names, and reaches no network. A write honours hooks, filters and
 * signing, and has nowhere to prompt. */
enum git_mode { GIT_READ, GIT_WRITE };

struct process_options git_options(struct arena *arena, const struct checkout *checkout, enum git_mode mode,
                                   const char *const *arguments);
