/* Polls until a target's checks have finished and settled, or the time is up. */
#pragma once

#include "ops/ci_status.h"
#include "ops/pacing.h"

struct ci_wait {
    struct ci_target target;
    uint64_t deadline; /* on the loop's clock */
    bool fail_fast;    /* the first failure ends the wait */

    /* From the last poll that succeeded. */
    bool over; /* otherwise the time ran out */
    const char *conclusion;
    char sha[sizeof((struct debounce *)0)->sha];
    struct buf *reply; /* a JSON object that is not yet closed: the target, the verdict, and how the wait went */
};

/* An operation. `wait` must last until it has ended. Faults that may pass do not end it, once a poll has succeeded. */
void call_wait_for_ci(struct call *call, struct ci_wait *wait);
