#include "engine/memory.h"

#define MEASURE_EVERY (128 * KIB)
#define SMALL_CALL (512 * KIB)
/* What a call holds now is copied as it goes on: into the reply, or into an edited, encoded and queued request. */
enum { READ_COPIES = 2, WRITE_COPIES = 4 };

static void charge(struct call *call, size_t bytes)
{
    const struct call_hooks *hooks = &call->engine->hooks;
    struct memory_share *share = call->memory;
    call->engine->runtime->call_memory += bytes - share->charged;
    if (hooks->charge && bytes != share->charged)
        hooks->charge(hooks->context, (int64_t)bytes - (int64_t)share->charged);
    share->charged = bytes;
}

bool memory_admit(struct call *call, size_t received)
{
    struct memory_share *share = call->memory;
    share->received += received;
    if (share->received < MEASURE_EVERY + share->charged / 64)
        return true;
    share->received = 0;
    size_t held = arena_size(share->arena) + (call->arena == share->arena ? 0 : arena_size(call->arena));
    size_t needed = held < SMALL_CALL ? 0 : held * (call->tool->effect == EFFECT_READ ? READ_COPIES : WRITE_COPIES);
    size_t others = call->engine->runtime->call_memory - share->charged;
    if (needed > share->charged && others > 0 && others + needed > call->engine->max_call_memory &&
        !share->has_written) {
        charge(call, 0);
        return false;
    }
    charge(call, needed);
    return true;
}

void memory_release(struct call *call)
{
    charge(call, 0);
}
