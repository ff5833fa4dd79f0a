#include "ops/users.h"

#include "engine/params.h"
#include "ops/sources.h"

const char *check_user_name(struct arena *arena, struct str *text)
{
    str_take_prefix(text, "@");
    return check_forge_name(arena, text);
}

static struct next send_own_name(struct call *call)
{
    struct preparation *preparation = call->state;
    const struct found *self = preparation->state;
    preparation->wire = json_new_str(call->arena, json_get_str(self->json, "login"));
    return done();
}

struct next prepare_me(struct call *call)
{
    struct preparation *preparation = call->state;
    if (!str_is_nocase(preparation->value->text, "me"))
        return done();
    preparation->state = ARENA_NEW(call->arena, struct found);
    call_read_row(call, &(struct reading){&call_adapter(call)->self}, preparation->state);
    return then(send_own_name);
}
