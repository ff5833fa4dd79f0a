/* How long a call that waits may take. */
#pragma once

#include "engine/call.h"

#define MAX_WAIT_SECONDS 1800
#define WAIT_PARAM(name)                                                                                               \
    {                                                                                                                  \
        name, PARAM_INTEGER, "Default 50", .max = MAX_WAIT_SECONDS, .from_zero = true, .local = true                   \
    }

extern const struct param param_wait_secs;

/* On the loop's clock, by the argument of that name. */
uint64_t wait_deadline(const struct call *call, const struct param *seconds);
