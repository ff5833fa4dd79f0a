#include "ops/users.h"

#include "engine/fetch.h"
#include "engine/params.h"

const char *check_user_name(struct arena *arena, struct str *text)
{
    str_take_prefix(text, "@");
    return check_forge_name(arena, text);
}

struct own_name {
    const char **name;
    struct response account, identity;
};

static struct next take_name(struct call *call)
{
    const struct own_name *own = STATE_OF(call, struct own_name);
    *own->name = json_get_cstr(own->account.json ? own->account.json : own->identity.json, "login");
    if (*own->name)
        return done();
    return own->account.outcome.error ? call_fail_with(call, &own->account.outcome)
                                      : call_fail(call, "The forge did not say whose token this is.");
}

/* A token that is limited to chosen repositories cannot have the scope read:user. */
static struct next read_identity(struct call *call)
{
    struct own_name *own = STATE_OF(call, struct own_name);
    if (own->account.outcome.status == HTTP_STATUS_FORBIDDEN)
        call_fetch(call, &(struct request){ENDPOINT_IDENTITY, .optional = true}, &own->identity);
    return then(take_name);
}

static struct next read_account(struct call *call)
{
    call_fetch(call, &(struct request){ENDPOINT_SELF, .optional = true}, &STATE_OF(call, struct own_name)->account);
    return then(read_identity);
}

void call_read_own_name(struct call *call, const char **name)
{
    call_spawn(call, read_account, ARENA_MAKE(call->arena, struct own_name, name), NULL);
}

bool includes_me(const struct json *users)
{
    json_each (user, users)
        if (includes_me(user))
            return true;
    return str_is_nocase(json_text(users), "me");
}

void replace_me(struct json *users, const char *own_name)
{
    json_each (user, users)
        replace_me(user, own_name);
    if (str_is_nocase(json_text(users), "me"))
        users->text = str_of(own_name);
}

static struct next use_own_name(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    replace_me(preparation->value, *(const char **)preparation->state);
    return done();
}

struct next prepare_me(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    if (!includes_me(preparation->value))
        return done();
    const char **name = ARENA_NEW(call->arena, const char *);
    preparation->state = (void *)name;
    call_read_own_name(call, name);
    return then(use_own_name);
}
