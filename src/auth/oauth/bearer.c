/* Callers at /mcp who act as a person. */
#include "auth/oauth/accounts.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/request.h"
#include "engine/policy.h"

struct bearer {
    struct admission *admission;
    struct caller caller;
};

bool oauth_is_token(struct str token)
{
    return str_starts(token, ACCESS_PREFIX) || str_starts(token, PERSONAL_PREFIX);
}

static void on_account_status(void *context, enum account_status status, const char *forge_token)
{
    struct bearer *bearer = context;
    bearer->caller.forge_token = forge_token;
    if (status == ACCOUNT_OK)
        admission_grant(bearer->admission, bearer->caller);
    else if (status == ACCOUNT_SIGNED_OUT)
        admission_reject(bearer->admission, account_refusal(status)->message);
    else
        exchange_reply_error(bearer->admission->exchange, account_refusal(status));
}

void oauth_identify(struct admission *admission)
{
    struct auth *auth = admission->auth;
    struct arena *arena = &admission->exchange->arena;
    const struct json *rows = grants_use(auth, arena, admission->token), *grant = json_first(rows);
    if (!grant) {
        admission_miss(admission, rows != NULL);
        return;
    }
    const char **connections = ARENA_ARRAY(arena, const char *, 2);
    connections[0] = arena_cstr(arena, str_of(oauth_settings(auth->engine)->connection));
    const char *account = grant_account_name(arena, grant), *id = json_get_str(grant, "id").data;
    const char *name = arena_printf(arena, "%s/%s#%s", account, json_get_cstr(grant, "kind"), id);
    struct bearer *bearer = ARENA_MAKE(
        arena, struct bearer, admission,
        {name, grant_tier(grant), connections, .kind = CALLER_OAUTH_GRANT, .account = account, .credential = id});
    account_check(auth, arena, grant, on_account_status, bearer);
}

bool oauth_grant_is_valid(struct auth *auth, struct arena *arena, struct str id)
{
    const struct json *grant = json_first(grants_find(auth, arena, id));
    return grant && account_was_ok(auth, arena, grant);
}

/* The tier of the tool that the message calls, if the caller's own tier is all that stands in its way. */
static enum tier tier_needed(const struct engine *engine, struct caller caller, const struct json *message)
{
    const struct tool *tool = str_is(json_get_str(message, "method"), "tools/call")
                                  ? engine_tool(engine, json_get_str(json_get(message, "params"), "name"))
                                  : NULL;
    caller.tier = TIER_ELEVATED;
    return tool && !policy_tool_denial(engine, &caller, tool) ? tool_tier(tool) : TIER_READ;
}

/* This only tells a client that it can ask for more. What a call may do is decided by engine/policy.h. */
bool oauth_scope_covers(struct admission *admission, const struct json *message)
{
    const struct engine *engine = admission->auth->engine;
    struct arena *arena = &admission->exchange->arena;
    if (!oauth_settings(engine) || !str_starts(admission->token, ACCESS_PREFIX) ||
        admission->caller.tier >= oauth_top_tier(engine))
        return true;
    enum tier needed = tier_needed(engine, admission->caller, message);
    if (needed <= admission->caller.tier)
        return true;
    const char *cause = arena_printf(arena, "This tool needs the scope %s, which was not granted. Nothing was done",
                                     tier_names[needed]);
    http_add_header(
        admission->exchange, "WWW-Authenticate",
        arena_printf(arena, "Bearer error=\"insufficient_scope\", %s", oauth_challenge(arena, engine, needed)));
    exchange_reply_error(admission->exchange,
                         &(struct oauth_error){HTTP_STATUS_FORBIDDEN, "insufficient_scope", cause});
    return false;
}
