/* The daemon as an OAuth client of the forge. Requests live in `arena`, whose owner keeps `engine` alive. */
#pragma once

#include "auth/ask.h"
#include "engine/engine.h"

/* Whether a person may use the server now. */
enum standing {
    STANDING_GOOD,
    STANDING_SIGNED_OUT, /* the forge no longer honours their sign-in */
    STANDING_NOT_ALLOWED,
    STANDING_SUSPENDED,
    STANDING_INACTIVE,
    STANDING_REFUSED, /* by the forge, for another reason */
    STANDING_UNKNOWN,
};

struct refusal {
    int status;
    const char *code, *message;
};

/* For any standing but a good one. */
const struct refusal *standing_refusal(enum standing standing);

struct person {
    enum standing standing;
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
void upstream_ask_tokens(struct arena *arena, const struct engine *engine, struct str grant, struct str verifier,
                         answer_handler *on_answer, void *context);
/* False after logging why there are none. */
bool upstream_read_tokens(struct arena *arena, const struct ask_answer *answer, struct forge_tokens *tokens);

/* Asks whose token it is, and applies the allow lists. */
void upstream_vet(struct arena *arena, const struct engine *engine, struct str token,
                  void (*on_vetted)(void *context, const struct person *person), void *context);
