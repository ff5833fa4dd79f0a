#include "auth/forge_token.h"

#include "auth/fetch_json.h"
#include "auth/tokens.h"
#include "base/log.h"
#include "engine/target.h"

enum { REMEMBERED_SECONDS = 60, MAX_TOKEN_BYTES = 4096, SHOWN_HASH_DIGITS = 16 };

struct token_check {
    struct admission *admission;
    struct engine *engine;
    const struct forge *forge;
    struct str hash;
};

/* It covers the connection too, so it changes when a reload points that at another forge. */
static struct str hash_at(struct arena *arena, const struct forge *forge, struct str token)
{
    return token_hash(arena, str_of(arena_printf(arena, "%s %s %.*s", forge->connection->name,
                                                 url_text(arena, &forge->api), STR_ARG(token))));
}

/* Two tokens of one user are two callers of one account. A token whose `login` is empty is an account of its own. */
static void grant(const struct token_check *check, const char *login)
{
    struct arena *arena = &check->admission->exchange->arena;
    const char **connections = ARENA_ARRAY(arena, const char *, 2);
    connections[0] = arena_cstr(arena, str_of(check->forge->connection->name));
    const char *digits = arena_cstr(arena, str_head(check->hash, SHOWN_HASH_DIGITS));
    const char *account =
        *login ? arena_printf(arena, "user:%s", login) : arena_printf(arena, "forge-token:%s", digits);
    admission_grant(check->admission,
                    (struct caller){.name = *login ? arena_printf(arena, "%s/%s", account, digits) : account,
                                    .tier = TIER_WRITE,
                                    .connections = connections,
                                    .forge_token = arena_cstr(arena, check->admission->token),
                                    .kind = CALLER_FORGE_TOKEN,
                                    .account = account,
                                    .credential = arena_cstr(arena, check->hash)});
}

/* NULL unless the response shows that the token is good. Empty when the token may not ask whose it is. */
static const char *login_in(const struct json_response *response)
{
    struct str login = json_get_str(response->json, "login");
    if (response->status == HTTP_STATUS_OK && login.len > 0)
        return login.data;
    /* Only a real token can lack a scope. */
    if (response->status == HTTP_STATUS_FORBIDDEN &&
        str_contains(json_get_str(response->json, "message"), "required scope"))
        return "";
    return NULL;
}

static void on_response(void *context, const struct json_response *response)
{
    struct token_check *check = context;
    struct admission *admission = check->admission;
    const char *login = login_in(response);
    if (login && check->engine != admission->auth->engine) {
        /* After a reload, the connection may be another forge. */
        http_refuse_for(admission->exchange, HTTP_STATUS_SERVICE_UNAVAILABLE, 1, "The server was reloading; try again");
    } else if (login) {
        struct ttl_entry *known = ttl_map_get(&admission->auth->forge_tokens, check->hash, REMEMBERED_SECONDS);
        if (!known->value)
            known->value = must(strdup(login));
        grant(check, login);
    } else if (response->status == HTTP_STATUS_UNAUTHORIZED || response->status == HTTP_STATUS_FORBIDDEN) {
        admission_reject(admission, "The forge does not accept the token");
    } else {
        log_warn("the forge could not check a token: %s%s", response->summary,
                 response->status ? ", and named no user" : "");
        http_refuse(admission->exchange, HTTP_STATUS_BAD_GATEWAY, "The forge could not check the token");
    }
}

void forge_token_identify(struct admission *admission)
{
    struct arena *arena = &admission->exchange->arena;
    struct auth *auth = admission->auth;
    if (admission->token.len > MAX_TOKEN_BYTES || !str_is_word(admission->token, "-._~+/=") ||
        str_starts(admission->token, TOKEN_PREFIX)) {
        admission_reject(admission, "This server takes a token of the forge, and this is none");
        return;
    }
    struct token_check *check = ARENA_NEW(arena, struct token_check);
    const struct forge *forge = target_default_forge(auth->engine, &caller_operator);
    *check = (struct token_check){admission, auth->engine, forge, hash_at(arena, forge, admission->token)};
    const struct ttl_entry *known = ttl_map_find(&auth->forge_tokens, check->hash);
    if (known) {
        grant(check, known->value);
        return;
    }
    auth_hold_engine(auth, arena);
    fetch_api_json(arena, forge, arena_cstr(arena, admission->token), "/user", on_response, check);
}

bool forge_token_is_current(const struct auth *auth, struct arena *arena, const struct caller *caller)
{
    if (auth_config(auth)->auth != AUTH_FORGE_TOKEN)
        return false;
    struct str hash = hash_at(arena, target_default_forge(auth->engine, &caller_operator), str_of(caller->forge_token));
    return str_is(hash, caller->credential);
}
