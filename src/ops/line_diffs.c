#include "ops/line_diffs.h"

static struct next compare(struct call *call)
{
    return line_diff_step(STATE_OF(call, struct line_diff)) ? call_yield(call, compare) : done();
}

/* Work that is deferred with no yield runs in this same turn of the loop, however many texts follow one another. */
static struct next wait_a_turn(struct call *call)
{
    return call_yield(call, compare);
}

const struct line_diff *call_diff_lines(struct call *call, struct str before, struct str after)
{
    struct line_diff *diff = line_diff_new(call->arena, before, after);
    call_spawn(call, wait_a_turn, diff, NULL);
    return diff;
}
