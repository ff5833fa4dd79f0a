#include "ops/waiting.h"

#include "engine/invocation.h"
#include "ops/pacing.h"

/* Clients give up on a call after a minute. */
enum { BLOCKING_SECONDS = 50 };

const struct param param_wait_secs = WAIT_PARAM("wait_secs");

uint64_t wait_deadline(const struct call *call, const struct param *seconds)
{
    int64_t span = arg(call, seconds->name) ? arg_int(call, seconds->name)
                   : call_is_task(call)     ? MAX_WAIT_SECONDS
                                            : BLOCKING_SECONDS;
    return loop_now() + (uint64_t)span * SECOND_MS;
}
