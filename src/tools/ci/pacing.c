#include "tools/ci/pacing.h"

#include <stdio.h>

static uint64_t time_left(uint64_t since, uint64_t span, uint64_t now)
{
    return since + span > now ? since + span - now : 0;
}

uint64_t settling_observe(struct settling *settling, const char *sha, struct verdict *verdict, uint64_t now,
                          int64_t wall)
{
    uint64_t digest = verdict_digest(verdict);
    bool first = settling->sha[0] == '\0', moved = strncmp(settling->sha, sha, sizeof settling->sha - 1) != 0;
    if (moved) {
        (void)snprintf(settling->sha, sizeof settling->sha, "%s", sha);
        settling->sha_seen = now;
    }
    if (moved || digest != settling->digest) {
        settling->digest = digest;
        settling->changed = now;
        /* A change that was seen to happen is recent, whatever its date. */
        settling->long_finished = first && verdict_changed_at(verdict) < wall - LONG_FINISHED_SECONDS;
    }
    if (verdict->count == 0)
        return time_left(settling->sha_seen, NO_CHECKS_GRACE_MS, now);
    if (!verdict_is_final(verdict) || verdict->in[BUCKET_FAIL] > 0 || settling->long_finished)
        return 0;
    uint64_t left = time_left(settling->changed, SETTLING_MS, now);
    verdict->incomplete = left > 0;
    return left;
}

uint64_t wait_interval(const struct settling *settling, uint64_t now)
{
    uint64_t part = (now - settling->changed) / 2;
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

uint64_t allowance_take(struct allowance *allowance, uint64_t now, int64_t requests)
{
    int64_t owed = (int64_t)time_left(allowance->full_at, 0, now) + requests * (int64_t)ALLOWANCE_REFILL_MS;
    allowance->full_at = now + (uint64_t)MAX(owed, 0);
    int64_t debt = owed - ALLOWANCE_BURST * (int64_t)ALLOWANCE_REFILL_MS;
    uint64_t ready = now + (uint64_t)MAX(debt, 0);
    return MAX(ready, allowance->held_until);
}

void allowance_hold(struct allowance *allowance, uint64_t until)
{
    allowance->held_until = MAX(allowance->held_until, until);
}
