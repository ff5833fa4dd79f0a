#include "engine/fan_out.h"

struct fan_out {
    void (*start)(struct call *worker, void *context, size_t index);
    void *context;
    size_t count, started;
};

static struct next take_item(struct call *call)
{
    struct fan_out *fan_out = STATE_OF(call, struct fan_out);
    if (fan_out->started == fan_out->count)
        return done();
    fan_out->start(call, fan_out->context, fan_out->started++);
    return then(take_item);
}

void call_fan_out(struct call *call, size_t count, size_t width,
                  void (*start)(struct call *worker, void *context, size_t index), void *context)
{
    struct fan_out *fan_out = ARENA_MAKE(call->arena, struct fan_out, start, context, count);
    for (size_t i = 0; i < MIN(count, width); i++)
        call_spawn(call, take_item, fan_out, NULL);
}
