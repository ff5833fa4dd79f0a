#include "ops/users.h"

#include "engine/fetch.h"
#include "engine/params.h"

const char *check_user_name(struct arena *arena, struct str *text)
{
    str_take_prefix(text, "@");
    return check_forge_name(arena, text);
}

static struct next send_own_name(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    const struct response *self = preparation->state;
    preparation->wire = json_new_str(call->arena, json_get_str(self->json, "login"));
    return done();
}

struct next prepare_me(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    if (!str_is_nocase(preparation->value->text, "me"))
        return done();
    preparation->state = ARENA_NEW(call->arena, struct response);
    call_fetch(call, &(struct request){ENDPOINT_SELF}, preparation->state);
    return then(send_own_name);
}
