/* The daemon as an OAuth client of the forge. Requests live in `arena`, whose owner keeps `engine` alive. */
#pragma once

#include "auth/fetch_json.h"
#include "engine/engine.h"

/* Whether a person may use the server now. */
enum account_status {
    ACCOUNT_OK,
    ACCOUNT_SIGNED_OUT, /* the forge no longer honours their sign-in */
    ACCOUNT_NOT_ALLOWED,
    ACCOUNT_SUSPENDED,
    ACCOUNT_INACTIVE,
    ACCOUNT_REFUSED, /* by the forge, for another reason */
    ACCOUNT_UNKNOWN,
};

struct oauth_error {
    int status;
    const char *code, *message;
};

/* For any status but ACCOUNT_OK. */
const struct oauth_error *account_refusal(enum account_status status);

struct person {
    enum account_status status;
    int64_t id;
    const char *login; /* NULL when the forge did not tell */
};

struct forge_tokens {
    struct str access, refresh;
    int64_t renew_at;
};

struct forge *upstream_forge(const struct engine *engine);
/* The forge and our application at it. Accounts are only good for the one that they were made with. */
struct str upstream_identity(struct arena *arena, const struct engine *engine);
/* Where to send a browser. */
const char *upstream_sign_in_url(struct arena *arena, const struct engine *engine, struct str state,
                                 struct str verifier);

/* Trades a code, or without a verifier a refresh token, for an answer that upstream_read_tokens takes. */
void upstream_request_tokens(struct arena *arena, const struct engine *engine, struct str grant, struct str verifier,
                             json_response_handler *on_response, void *context);
/* False after logging why there are none. */
bool upstream_read_tokens(struct arena *arena, const struct json_response *response, struct forge_tokens *tokens);

/* Asks whose token it is, and applies the allow lists. */
void upstream_check_user(struct arena *arena, const struct engine *engine, struct str token,
                         void (*on_user_checked)(void *context, const struct person *person), void *context);
