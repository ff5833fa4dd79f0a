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
    struct response account, identity, own_issues;
};

static struct next take_name(struct call *call)
{
    const struct own_name *own = STATE_OF(call, struct own_name);
    const struct json *user = own->account.json ? own->account.json : own->identity.json;
    *own->name = json_get_cstr(user ? user : json_first(own->own_issues.json), "login");
    if (*own->name)
        return done();
    if (own->account.outcome.cause == CAUSE_MISSING_SCOPE)
        return call_fail(call, "The token lacks the scope read:user, and the forge does not otherwise say whose it is. "
                               "Where you can, give your user name in place of \"me\".");
    return own->account.outcome.error ? call_fail_with(call, &own->account.outcome)
                                      : call_fail(call, "The forge did not say whose token this is.");
}

/* A token that is limited to chosen repositories cannot have the scope read:user. Forgejo 16 keeps the OpenID route for
 * OAuth tokens, so there the name comes from an issue or pull request that the caller has opened. */
static struct next read_identity(struct call *call)
{
    struct own_name *own = STATE_OF(call, struct own_name);
    if (own->account.outcome.cause == CAUSE_MISSING_SCOPE) {
        call_fetch(call, &(struct request){ENDPOINT_IDENTITY, .optional = true}, &own->identity);
        call_fetch(call, &(struct request){ENDPOINT_OWN_ISSUE_AUTHORS, .page = 1, .page_size = 1, .optional = true},
                   &own->own_issues);
    }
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
