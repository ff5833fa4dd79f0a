#include "ops/pacing.h"

#include <stdio.h>

static uint64_t time_left(uint64_t since, uint64_t span, uint64_t now)
{
    return since + span > now ? since + span - now : 0;
}

uint64_t debounce_observe(struct debounce *debounce, const char *sha, struct verdict *verdict, uint64_t now,
                          int64_t wall)
{
    uint64_t digest = verdict_digest(verdict);
    bool first = debounce->sha[0] == '\0', moved = strncmp(debounce->sha, sha, sizeof debounce->sha - 1) != 0;
    if (moved) {
        (void)snprintf(debounce->sha, sizeof debounce->sha, "%s", sha);
        debounce->sha_seen = now;
    }
    if (moved || digest != debounce->digest) {
        debounce->digest = digest;
        debounce->changed = now;
        /* A change that was seen to happen is recent, whatever its date. */
        debounce->long_finished = first && verdict_changed_at(verdict) < wall - LONG_FINISHED_SECONDS;
    }
    if (verdict->count == 0 && !verdict->missing)
        return time_left(debounce->sha_seen, NO_CHECKS_GRACE_MS, now);
    if (!verdict_is_final(verdict) || verdict->in[BUCKET_FAIL] > 0 || debounce->long_finished)
        return 0;
    uint64_t left = time_left(debounce->changed, DEBOUNCE_MS, now);
    verdict->incomplete = left > 0;
    return left;
}

uint64_t wait_interval(const struct debounce *debounce, uint64_t now)
{
    uint64_t part = (now - debounce->changed) / 2;
    return MIN(MAX(part, SECOND_MS / 2), 10 * SECOND_MS);
}

uint64_t watch_interval(unsigned quiet_polls, bool call_waiting, bool checks_running)
{
    uint64_t longest = checks_running ? 30 * SECOND_MS : call_waiting ? 2 * MINUTE_MS : 5 * MINUTE_MS;
    uint64_t interval = 10 * SECOND_MS;
    for (; quiet_polls > 0 && interval < longest; quiet_polls--)
        interval += interval / 2;
    return MIN(interval, longest);
}

uint64_t token_bucket_take(struct token_bucket *bucket, uint64_t now, int64_t requests)
{
    int64_t owed = (int64_t)time_left(bucket->full_at, 0, now) + requests * (int64_t)TOKEN_BUCKET_REFILL_MS;
    bucket->full_at = now + (uint64_t)MAX(owed, 0);
    int64_t debt = owed - TOKEN_BUCKET_BURST * (int64_t)TOKEN_BUCKET_REFILL_MS;
    uint64_t ready = now + (uint64_t)MAX(debt, 0);
    return MAX(ready, bucket->held_until);
}

void token_bucket_hold(struct token_bucket *bucket, uint64_t until)
{
    bucket->held_until = MAX(bucket->held_until, until);
}
