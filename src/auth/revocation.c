/* Streams and watches go on long after their request was let in, and must not outlast the access that began them. */
#include "auth/auth.h"
#include "auth/forge_token.h"
#include "auth/oauth/oauth.h"
#include "auth/tokens.h"
#include "crypto/crypto.h"

bool auth_caller_is_revoked(struct auth *auth, struct arena *arena, const struct caller *caller)
{
    switch (caller->kind) {
    case CALLER_STORED_TOKEN:
        return !auth->store || !json_first(tokens_find(auth->store, arena, str_of(caller->credential)));
    case CALLER_FORGE_TOKEN:
        return !forge_token_is_current(auth, arena, caller);
    case CALLER_OAUTH_GRANT:
        return !oauth_settings(auth->engine) || !oauth_grant_is_valid(auth, arena, str_of(caller->credential));
    case CALLER_OPERATOR:
    case CALLER_ANONYMOUS:
    case CALLER_STATIC_TOKEN:
        break;
    }
    return false;
}

bool admission_is_revoked(const struct admission *admission)
{
    const struct daemon_config *config = auth_config(admission->auth);
    /* A reload may have changed or removed the static token, or turned authentication on. */
    if (!admission->metered)
        return config->auth != AUTH_NONE &&
               !(config->bearer_token && crypto_secrets_equal(admission->token, str_of(config->bearer_token)));
    struct arena arena = {0};
    bool revoked = auth_caller_is_revoked(admission->auth, &arena, &admission->caller);
    arena_free(&arena);
    return revoked;
}
