#include "auth/auth.h"

#include "auth/forge_token.h"
#include "auth/oauth/account_tokens.h"
#include "auth/oauth/accounts.h"
#include "auth/oauth/key.h"
#include "auth/oauth/oauth.h"
#include "auth/tokens.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "base/version.h"
#include "crypto/crypto.h"

static const struct caller static_caller = {"bearer-token", TIER_ELEVATED, .kind = CALLER_STATIC_TOKEN,
                                            .account = "bearer-token"};
static const struct caller anonymous_caller = {"anonymous", TIER_ELEVATED, .kind = CALLER_ANONYMOUS,
                                               .account = "anonymous"};

const char *auth_configure(struct auth *auth, struct engine *engine)
{
    const struct daemon_config *config = engine->config->daemon;
    const char *error = NULL;
    struct arena *arena = &engine->config->arena;
    struct store *store = NULL;
    if (config->auth == AUTH_TOKENS)
        store = store_is_at(auth->store, config->state_dir)
                    ? auth->store
                    : store_open(arena, config->state_dir, config->oauth != NULL, &error);
    if (!error && config->oauth)
        error = key_load(arena, config->oauth->key_file, &auth->key);
    if (store != auth->store)
        store_close(error ? store : auth->store);
    if (error)
        return error;
    auth->store = store;
    auth->engine = engine;
    ttl_map_free(&auth->forge_tokens);
    ttl_map_free(&auth->account_statuses);
    return NULL;
}

static void release_engine(void *engine)
{
    engine_release(engine);
}

struct engine *auth_hold_engine(const struct auth *auth, struct arena *arena)
{
    arena_on_free(arena, release_engine, auth->engine);
    return engine_retain(auth->engine);
}

bool auth_is_possible(struct auth *auth)
{
    struct arena arena = {0};
    bool possible =
        auth_config(auth)->auth != AUTH_TOKENS || auth_config(auth)->bearer_token || auth_config(auth)->oauth;
    json_each (token, auth->store ? tokens_list(auth->store, &arena) : NULL)
        possible = possible || json_get_int(token, "expires") > timestamp_now();
    arena_free(&arena);
    return possible;
}

void auth_free(struct auth *auth)
{
    account_checks_cancel(auth);
    account_tokens_free(auth);
    store_close(auth->store);
    ttl_map_free(&auth->oauth_requests);
    ttl_map_free(&auth->registrations);
    ttl_map_free(&auth->form_results);
    ttl_map_free(&auth->recorded_uses);
    ttl_map_free(&auth->account_statuses);
    ttl_map_free(&auth->requests);
    ttl_map_free(&auth->rejections);
    ttl_map_free(&auth->creations);
    ttl_map_free(&auth->forge_tokens);
}

void auth_record_use(struct auth *auth, struct arena *arena, const char *sql, const struct json *row)
{
    int64_t now = timestamp_now();
    if (now - json_get_int(row, "last_used") < MINUTE)
        return;
    /* The row shows the old time for as long as the write waits, and the requests until then must not each add one. */
    const char *key = arena_printf(arena, "%s %s", json_get_str(row, "id").data, sql);
    if (ttl_map_get(&auth->recorded_uses, str_of(key), MINUTE)->count++ > 0)
        return;
    struct transaction *transaction = transaction_begin(auth->store);
    transaction_add(transaction, sql, SQL_VALUES(SQL_INT(now), SQL_INT(json_get_int(row, "id"))));
    transaction_commit_detached(transaction);
}

void auth_respond_error(struct auth *auth, struct server_exchange *exchange, int status, const char *message)
{
    if (!oauth_settings(auth->engine) || !oauth_show_address_page(auth, exchange, status))
        http_refuse(exchange, status, message);
}

void admission_grant(struct admission *admission, struct caller caller)
{
    admission->caller = caller;
    if (admission_spend(admission, 1))
        admission->on_admitted(admission->context, admission);
}

void admission_reject(struct admission *admission, const char *message)
{
    struct arena *arena = &admission->exchange->arena;
    struct buf *challenge = arena_buf(arena);
    buf_add_cstr(challenge, "Bearer realm=\"" PROGRAM_NAME "\"");
    if (admission->token.len > 0)
        buf_add_cstr(challenge, ", error=\"invalid_token\"");
    if (auth_config(admission->auth)->oauth)
        buf_printf(challenge, ", %s", oauth_challenge(arena, admission->auth->engine, TIER_WRITE));
    http_add_header(admission->exchange, "WWW-Authenticate", buf_cstr(challenge));
    auth_refuse(admission->auth, admission->exchange, HTTP_STATUS_UNAUTHORIZED, message);
}

void admission_miss(struct admission *admission, bool store_works)
{
    if (store_works)
        admission_reject(admission, "The token is unknown, has expired or was revoked");
    else
        http_refuse(admission->exchange, HTTP_STATUS_SERVICE_UNAVAILABLE, "The token store cannot be read");
}

static void identify_personal_token(struct admission *admission)
{
    struct auth *auth = admission->auth;
    struct arena *arena = &admission->exchange->arena;
    const char *error = NULL;
    /* The first token may be made while the daemon runs. */
    if (!auth->store)
        auth->store = store_open(arena, auth_config(auth)->state_dir, false, &error);
    if (error)
        log_error("%s", error);
    const struct json *rows = auth->store ? tokens_find_secret(auth->store, arena, admission->token) : NULL;
    if (!json_first(rows)) {
        admission_miss(admission, auth->store ? rows != NULL : !error);
        return;
    }
    auth_record_use(auth, arena, "UPDATE tokens SET last_used = ? WHERE id = ?", rows->first);
    admission_grant(admission, token_caller(arena, rows->first));
}

/* "token" is how the forges spell it. */
static struct str presented_token(const struct http_incoming *request, enum auth_mode mode)
{
    struct str value = http_header(&request->headers, "authorization");
    if (!value.data)
        return STR("");
    struct str scheme = str_cut(&value, ' ');
    bool known = str_is_nocase(scheme, "bearer") || (mode == AUTH_FORGE_TOKEN && str_is_nocase(scheme, "token"));
    return known ? str_trim(value) : STR("");
}

void auth_admit(struct auth *auth, struct server_exchange *exchange,
                void (*on_admitted)(void *context, struct admission *admission), void *context)
{
    const struct daemon_config *config = auth_config(auth);
    struct str token = presented_token(exchange->request, config->auth);
    bool is_static = config->auth == AUTH_TOKENS && config->bearer_token &&
                     crypto_secrets_equal(token, str_of(config->bearer_token));
    struct admission *admission =
        ARENA_MAKE(&exchange->arena, struct admission, auth, exchange, token,
                   .metered = !is_static && config->auth != AUTH_NONE, .on_admitted = on_admitted, .context = context);
    if (!admission->metered)
        admission_grant(admission, is_static ? static_caller : anonymous_caller);
    else if (token.len == 0)
        admission_reject(admission, "This needs a token, in the header \"Authorization: Bearer TOKEN\"");
    else if (config->auth == AUTH_FORGE_TOKEN)
        forge_token_identify(admission);
    else if (config->oauth && oauth_is_token(token))
        oauth_identify(admission);
    else if (str_starts(token, TOKEN_PREFIX))
        identify_personal_token(admission);
    else
        admission_reject(admission, "The token is not one of this server's");
}
