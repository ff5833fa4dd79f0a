/* Who gets in, and how often. */
#pragma once

#include "auth/store.h"
#include "auth/ttl_map.h"
#include "config/daemon.h"
#include "crypto/aead.h"
#include "engine/engine.h"

/* Zeroed, then given its engine, it is ready. The maps outlast reloads. */
struct auth {
    struct engine *engine; /* the current one, borrowed: retain it to use it after returning to the loop */
    struct store *store;   /* NULL until it exists */
    struct ttl_map requests, rejections, creations, forge_tokens;
    /* The rest is for OAuth. */
    struct aead_key key;
    struct ttl_map oauth_requests, registrations;
    struct ttl_map sign_ins;         /* of browsers that are at the forge */
    struct ttl_map account_statuses; /* of accounts, as the forge last gave them */
    struct account_check *checks;    /* under way */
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

/* Turns to this engine's configuration and reopens the store. On failure, returns why and changes nothing. */
const char *auth_configure(struct auth *auth, struct engine *engine);
/* The current engine, retained until the arena is freed. */
struct engine *auth_hold_engine(const struct auth *auth, struct arena *arena);
/* Whether anybody at all could get in. */
bool auth_is_possible(struct auth *auth);
void auth_free(struct auth *auth);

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
/* The client's address, seen through the trusted proxies, as a key for limits. */
const char *auth_client_address(const struct auth *auth, struct server_exchange *exchange);
/* Why an account's limits forbid the call, or NULL. */
const char *auth_call_denial(struct auth *auth, const struct call *call);
