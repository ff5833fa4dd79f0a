/* When to ask the forge again, and when to believe it. Pure: times are milliseconds on the caller's clock. */
#pragma once

#include "forge/verdict.h"

#define SECOND_MS ((uint64_t)1000)
#define MINUTE_MS (60 * SECOND_MS)

/* Checks appear one by one after a push, so those seen so far may not be all. Zeroed is ready for use. */
struct debounce {
    char sha[72];
    uint64_t digest, sha_seen, changed;
    bool long_finished;
};

#define DEBOUNCE_MS (5 * SECOND_MS)
#define NO_CHECKS_GRACE_MS (20 * SECOND_MS)
/* Checks that the forge dates this far back need no settling. It allows for clocks that disagree. */
#define LONG_FINISHED_SECONDS 120

/* Takes in a look at a commit's checks; `wall` is in seconds since 1970, or 0 to make old checks settle too. Returns
 * how much longer a verdict that looks final, or the lack of any check, has to last to be believed; a verdict is marked
 * incomplete meanwhile. */
uint64_t debounce_observe(struct debounce *debounce, const char *sha, struct verdict *verdict, uint64_t now,
                          int64_t wall);
/* Between the polls of a blocking wait: short at first, and a part of the time that nothing has changed. */
uint64_t wait_interval(const struct debounce *debounce, uint64_t now);

/* Between the polls of a watch, after `quiet_polls` in a row that found nothing new. */
uint64_t watch_interval(unsigned quiet_polls, bool call_waiting, bool checks_running);

/* A token bucket for requests to one forge. Zeroed is full. */
struct token_bucket {
    uint64_t full_at, held_until;
};

#define TOKEN_BUCKET_BURST 60
#define TOKEN_BUCKET_REFILL_MS SECOND_MS

/* Takes tokens, going into debt if need be, and returns when they may be used. A negative count gives some back. */
uint64_t token_bucket_take(struct token_bucket *bucket, uint64_t now, int64_t requests);
void token_bucket_hold(struct token_bucket *bucket, uint64_t until);
