/*  +--> one round: judge the target, in an arena of its own --> over, out of time, or a lasting fault? --> conclude
 *  +------------------------------ sleep <--------------------------------------+ no */
#include "ops/ci_wait.h"

#include "base/json_write.h"
#include "base/timestamp.h"
#include "engine/etag_cache.h"
#include "engine/invocation.h"

/* A forge that has never answered is more likely misconfigured than having a blip. */
enum { MAX_FAILURES_AT_START = 3 };
/* The least time that a round gets, even if that ends after the wait's deadline. */
#define FIRST_ROUND_MS (30 * SECOND_MS)
#define LAST_ROUND_MS (5 * SECOND_MS)

struct waiter {
    struct ci_wait *wait;
    struct ci_status ci; /* lasts for one round */
    uint64_t began;
    struct debounce debounce;
    uint64_t debounce_left;
    struct etag_cache etag_cache;
    struct timer round_limit;
    struct outcome round;
    int failures;
    char first_sha[sizeof((struct debounce *)0)->sha];
};

static struct next judge_round(struct call *call)
{
    struct waiter *waiter = STATE_OF(call, struct waiter);
    struct verdict *verdict = &waiter->ci.verdict;
    const char *sha = waiter->ci.sha ? waiter->ci.sha : "unknown";
    /* A run knows all its jobs, so none can yet appear. It is given a copy, to keep its verdict from being held back.
     */
    struct verdict copy = *verdict;
    /* A new tag or pull request brings new checks to an old commit, so age counts only in a wait too short to see. */
    int64_t wall = waiter->wait->deadline - waiter->began < DEBOUNCE_MS ? timestamp_now() : 0;
    waiter->debounce_left =
        debounce_observe(&waiter->debounce, sha, waiter->wait->target.run_id ? &copy : verdict, loop_now(), wall);
    if (!waiter->first_sha[0])
        memcpy(waiter->first_sha, waiter->debounce.sha, sizeof waiter->first_sha);
    bool terminal = verdict->count == 0 && !verdict->missing ? waiter->debounce_left == 0 : verdict_is_final(verdict);
    waiter->wait->over = terminal || (verdict->in[BUCKET_FAIL] > 0 && waiter->wait->fail_fast);
    waiter->wait->conclusion = verdict_conclusion(verdict);
    memcpy(waiter->wait->sha, waiter->debounce.sha, sizeof waiter->wait->sha);

    struct buf *out = waiter->wait->reply;
    out->len = 0;
    json_open(out, '{');
    ci_status_add(out, &waiter->ci, terminal);
    if (strcmp(waiter->first_sha, waiter->debounce.sha) != 0)
        json_put_cstr(out, "superseded_sha", waiter->first_sha);
    if (!waiter->wait->over && waiter->debounce_left > 0)
        json_put_cstr(out, "note", "More checks may yet appear.");
    if (!waiter->wait->over)
        call_progress(call, "%zu of %zu checks finished on %.10s", verdict->count - verdict->in[BUCKET_PENDING],
                      verdict->count, sha);
    return done();
}

static void on_round_limit(void *round)
{
    call_fail_with(round, &(struct outcome){"The forge did not answer in time. Try again.", .retryable = true});
}

static void free_timer(void *timer)
{
    timer_free(timer);
}

static struct next begin_round(struct call *call)
{
    struct waiter *waiter = STATE_OF(call, struct waiter);
    uint64_t now = loop_now(), least = waiter->wait->reply->len > 0 ? LAST_ROUND_MS : FIRST_ROUND_MS;
    arena_on_free(call->arena, free_timer, &waiter->round_limit);
    timer_start(&waiter->round_limit, MAX(waiter->wait->deadline, now + least) - now, on_round_limit, call);
    call->etag_cache = &waiter->etag_cache;
    call_read_ci_status(call, &waiter->wait->target, &waiter->ci);
    return then(judge_round);
}

static struct next conclude(struct call *call)
{
    const struct waiter *waiter = STATE_OF(call, struct waiter);
    struct buf *out = waiter->wait->reply;
    json_put_flag(out, "timed_out", !waiter->wait->over);
    json_put_cstr(out, "last_error", waiter->round.error);
    json_put_int(out, "waited_secs", (int64_t)((loop_now() - waiter->began) / SECOND_MS));
    return done();
}

static struct next poll_checks(struct call *call);

static struct next after_round(struct call *call)
{
    struct waiter *waiter = STATE_OF(call, struct waiter);
    uint64_t now = loop_now(), pause = (uint64_t)waiter->etag_cache.pause_seconds * SECOND_MS;
    bool out_of_time = now + pause >= waiter->wait->deadline;
    waiter->etag_cache.pause_seconds = 0;
    if (waiter->round.error &&
        (!waiter->round.retryable ||
         (waiter->wait->reply->len == 0 && (out_of_time || ++waiter->failures == MAX_FAILURES_AT_START))))
        return call_fail_with(call, &waiter->round);
    if (waiter->wait->over || now >= waiter->wait->deadline)
        return conclude(call);
    if (out_of_time) {
        /* The forge has asked for a pause that outlasts the wait. Answering now would only bring the next call sooner.
         */
        call_sleep(call, waiter->wait->deadline - now);
        return then(conclude);
    }
    uint64_t delay = waiter->wait->reply->len > 0 ? wait_interval(&waiter->debounce, now) : SECOND_MS;
    if (waiter->debounce_left > 0 && !waiter->round.error)
        delay = MIN(delay, waiter->debounce_left);
    delay = MIN(delay, waiter->wait->deadline - now);
    call_sleep(call, MAX(delay, pause));
    return then(poll_checks);
}

static struct next poll_checks(struct call *call)
{
    struct waiter *waiter = STATE_OF(call, struct waiter);
    call_round(call, begin_round, waiter, &waiter->round);
    return then(after_round);
}

static void forget(void *etag_cache)
{
    etag_cache_forget(etag_cache);
}

void call_wait_for_ci(struct call *call, struct ci_wait *wait)
{
    struct waiter *waiter = ARENA_MAKE(call->arena, struct waiter, wait, .began = loop_now());
    wait->reply = arena_buf(call->arena);
    arena_on_free(call->arena, forget, &waiter->etag_cache);
    call_spawn(call, poll_checks, waiter, NULL);
}
