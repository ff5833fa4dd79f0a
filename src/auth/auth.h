/* Who gets in, and how often. */
#pragma once

#include "auth/store/store.h"
#include "auth/ttl_map.h"
#include "config/daemon.h"
#include "crypto/aead.h"
#include "engine/engine.h"

/* Zeroed, then given its engine, it is ready. The maps outlast reloads. */
struct auth {
    struct engine *engine; /* the current one, borrowed: retain it to use it after returning to the loop */
    struct store *store;   /* NULL until it exists */
    struct ttl_map requests, rejections, creations, forge_tokens;
    struct ttl_map recorded_uses; /* the tokens whose last use was just written, or is about to be */
    /* The rest is for OAuth. */
    struct aead_key key;
    struct ttl_map oauth_requests, registrations;
    struct ttl_map account_statuses; /* by account, as the forge last gave them */
    struct ttl_map form_results;     /* what the account page's forms did, until the page after has shown it */
    struct account_check *checks;    /* under way */
    struct unsaved_tokens *unsaved;  /* forge tokens that are on their way to the store, oldest first */
};

/* One request's way in. It lives in the exchange's arena. */
struct admission {
    struct auth *auth;
    struct server_exchange *exchange;
    struct str token;
    struct caller caller;
    bool metered; /* whether the limit on requests applies */
    void (*on_admitted)(void *context, struct admission *admission);
    void *context;
};

static inline const struct daemon_config *auth_config(const struct auth *auth)
{
    return auth->engine->config->daemon;
}

/* Turns to this engine's configuration and to its store. On failure, returns why and changes nothing. */
const char *auth_configure(struct auth *auth, struct engine *engine);
/* The current engine, retained until the arena is freed. */
struct engine *auth_hold_engine(const struct auth *auth, struct arena *arena);
/* Whether anybody at all could get in. */
bool auth_is_possible(struct auth *auth);
void auth_free(struct auth *auth);

/* Records in the background, to the minute, that the token in a row with "id" and "last_used" was used. `sql` takes
 * the time and the id. */
void auth_record_use(struct auth *auth, struct arena *arena, const char *sql, const struct json *row);

/* Answers the request with a refusal, or calls `on_admitted`; either now or later. */
void auth_admit(struct auth *auth, struct server_exchange *exchange,
                void (*on_admitted)(void *context, struct admission *admission), void *context);
/* An authenticator ends with one of these, or with http_refuse when it cannot tell. */
void admission_grant(struct admission *admission, struct caller caller);
void admission_reject(struct admission *admission, const char *message);
/* Ends a look-up in the store that gave no row. */
void admission_miss(struct admission *admission, bool store_works);
/* Whether the token that let a request in has since been revoked, has expired or was replaced. */
bool admission_is_revoked(const struct admission *admission);
/* The same for a caller alone, which says nothing of the static token. */
bool auth_caller_is_revoked(struct auth *auth, struct arena *arena, const struct caller *caller);
/* Counts further requests, such as the rest of a batch. False after answering 429. */
bool admission_spend(struct admission *admission, int64_t requests);

/* Refuses a request, and counts that against its address: past the limit the answer is 429 instead. */
void auth_refuse(struct auth *auth, struct server_exchange *exchange, int status, const char *message);
/* Like http_refuse, but a browser gets a page where there is an account page to lead it to. */
void auth_respond_error(struct auth *auth, struct server_exchange *exchange, int status, const char *message);
/* The client's address, seen through the trusted proxies, as a key for limits. */
const char *auth_client_address(const struct auth *auth, struct server_exchange *exchange);
/* Why an account's limits forbid the call, or NULL. */
const char *auth_call_denial(struct auth *auth, const struct call *call);
