#include "engine/memory.h"

#define MEASURE_EVERY (128 * KIB)
#define SMALL_CALL (512 * KIB)
/* What a call holds now is copied as it goes on: into the reply, or into an edited and encoded request. */
enum { READ_COPIES = 2, WRITE_COPIES = 3 };
enum { LONGEST_WAIT_MS = 60000 };

static const char no_room[] = "The server has no memory to spare for another large call just now. Nothing was changed: "
                              "try again in a moment, with fewer large calls at once.";

static void set_charge(struct memory_share *share, size_t bytes)
{
    const struct engine *engine = share->root->engine;
    engine->runtime->call_memory += bytes - share->charged;
    if (engine->hooks.charge && bytes != share->charged)
        engine->hooks.charge(engine->hooks.context, (int64_t)bytes - (int64_t)share->charged);
    share->charged = bytes;
}

/* A call that is alone may be of any size. */
static bool has_room(const struct memory_share *share, size_t needed)
{
    const struct engine *engine = share->root->engine;
    size_t others = engine->runtime->call_memory - share->charged;
    size_t spare = engine->hooks.spare ? engine->hooks.spare(engine->hooks.context) : SIZE_MAX;
    return others == 0 || (others + needed <= engine->max_call_memory && needed - share->charged <= spare);
}

static void start_waiting_calls(struct runtime *runtime)
{
    for (struct fair_entry *entry; (entry = fair_queue_next(&runtime->memory_queue));) {
        struct memory_share *share = CONTAINER_OF(entry, struct memory_share, entry);
        if (!has_room(share, share->reserved))
            return;
        fair_entry_start(entry);
        set_charge(share, share->reserved);
        timer_free(&share->patience);
        op_end(&share->wait);
    }
}

static void charge(struct memory_share *share, size_t bytes)
{
    set_charge(share, bytes);
    start_waiting_calls(share->root->engine->runtime);
}

static void stop_waiting(struct op *op)
{
    struct memory_share *share = CONTAINER_OF(op, struct memory_share, wait);
    timer_free(&share->patience);
    fair_entry_remove(&share->entry);
}

static void give_up(void *context)
{
    struct memory_share *share = context;
    stop_waiting(&share->wait);
    op_fail(&share->wait, &(struct outcome){no_room, .retryable = true}, NULL);
}

void call_await_memory(struct call *call)
{
    struct memory_share *share = call->memory;
    if (share->reserved == 0)
        return;
    op_begin(call, &share->wait, stop_waiting);
    timer_start(&share->patience, LONGEST_WAIT_MS, give_up, share);
    fair_queue_add(&call->engine->runtime->memory_queue, &share->entry, call->caller->name);
    start_waiting_calls(call->engine->runtime);
}

static size_t held_by(const struct call *call)
{
    const struct arena *root = call->memory->root->arena;
    size_t held = MAX(arena_size(root) + (call->arena == root ? 0 : arena_size(call->arena)), call->memory->expected);
    return held < SMALL_CALL ? 0 : held;
}

static bool measure(struct call *call)
{
    struct memory_share *share = call->memory;
    const struct tool *tool = share->root->tool;
    bool reads = tool->effect == EFFECT_READ;
    size_t copies = share->has_written ? 1 : reads ? READ_COPIES : WRITE_COPIES;
    size_t needed = MAX(held_by(call) * copies, share->reserved);
    /* A git command is not known to the engine as a write. */
    bool can_start_again = !share->must_finish && (reads || tool->scope != SCOPE_CHECKOUT);
    bool jumps_queue = share->charged == 0 && call->engine->runtime->memory_queue.waiting > 0;
    share->received = 0;
    if (needed <= share->charged || !can_start_again || (has_room(share, needed) && !jumps_queue)) {
        charge(share, needed);
        return true;
    }
    /* A call of unknown size asks for more each time, so that it starts again only a few times. */
    share->reserved = MAX(needed, 2 * share->charged);
    share->is_due = true;
    call_fail(share->root, "%s", no_room);
    return false;
}

bool memory_admit(struct call *call, size_t received)
{
    struct memory_share *share = call->memory;
    share->received += received;
    return share->received < MEASURE_EVERY + share->charged / 64 || measure(call);
}

bool memory_expect(struct call *call, size_t length)
{
    call->memory->expected += length;
    return call->memory->expected < SMALL_CALL || measure(call);
}

void memory_let_finish(struct call *call)
{
    struct memory_share *share = call->memory;
    if (share->is_due)
        return;
    share->must_finish = true;
    share->expected = share->reserved = 0;
    if (share->charged > 0)
        charge(share, held_by(call));
}

/* The request has been made, so no more copies are to come while the forge takes its time. */
bool memory_note_write(struct call *call)
{
    call->memory->has_written = true;
    memory_let_finish(call);
    return !call->memory->is_due;
}

void memory_release(struct call *call)
{
    fair_entry_remove(&call->memory->entry);
    charge(call->memory, 0);
}
