#include "base/json_write.h"
#include "base/timestamp.h"
#include "engine/etag_cache.h"
#include "engine/invocation.h"
#include "engine/reply.h"
#include "ops/ci_status.h"
#include "ops/pacing.h"
#include "ops/rows.h"
#include "ops/waiting.h"
#include "tools/catalog.h"

/* A forge that has never answered is more likely misconfigured than having a blip. */
enum { MAX_FAILURES_AT_START = 3 };
/* What a round gets even when the wait is over. */
#define FIRST_ROUND_MS (30 * SECOND_MS)
#define LAST_ROUND_MS (5 * SECOND_MS)

static const struct param param_run_limit = {"limit",         PARAM_INTEGER, "Most runs to list",
                                             .fallback = "5", .max = 50,     .local = true};
static const struct param param_fail_fast = {"fail_fast", PARAM_BOOLEAN, .fallback = "true", .local = true};
static const struct param param_timeout_secs = WAIT_PARAM("timeout_secs");

struct build {
    struct ci_target target;
    struct ci_status ci; /* in a wait, it lasts for one round */

    uint64_t began, deadline;
    struct debounce debounce;
    uint64_t debounce_left;
    struct etag_cache etag_cache;
    struct timer round_limit;
    struct outcome round;
    int failures;
    bool over;
    char first_sha[sizeof((struct debounce *)0)->sha];
    struct buf *snapshot; /* members, from the last round that succeeded */
};

static bool counts_runs(const struct call *call, const struct ci_target *target)
{
    return !target->index && call->forge->dialect->unchecked_events;
}

static void add_run(struct buf *out, const struct json *run)
{
    json_open(out, '{');
    row_put(out, run, WORDS("id", "run_number", "workflow", "event", "status", "conclusion"));
    json_close(out, '}');
}

static void add_status(struct buf *out, const struct build *build, bool terminal)
{
    const struct ci_status *ci = &build->ci;
    ci_target_add(out, &build->target, ci->sha);
    verdict_add(out, &ci->verdict, terminal);
    if (ci->pull && strcmp(pull_state(ci->pull), "open") != 0)
        json_put_cstr(out, "state", pull_state(ci->pull));
    if (ci->runs.only_started_jobs && ci->runs.rows.json)
        json_put_cstr(out, "limited",
                      "Runs cannot be listed here, so a dispatched or scheduled job counts only once it has started.");
}

static struct next answer_status(struct call *call)
{
    const struct build *build = STATE_OF(call, struct build);
    const struct ci_status *ci = &build->ci;
    const struct json *runs = ci->runs.only_started_jobs ? NULL : ci->runs.rows.json;
    const struct json *run = runs ? runs->first : ci->run;
    struct buf *out = reply_open(call);
    add_status(out, build, verdict_is_final(&ci->verdict));
    if (!run)
        return reply_close(call);
    json_open_at(out, "runs", '[');
    for (int64_t room = arg_int(call, param_run_limit.name); run && room > 0; run = run->next, room--)
        add_run(out, run);
    json_close(out, ']');
    json_put_flag(out, "more_runs", run != NULL);
    return reply_close(call);
}

static struct next read_status(struct call *call)
{
    struct build *build = STATE_OF(call, struct build);
    call_read_ci_status(call, &build->target, true, &build->ci);
    return then(answer_status);
}

static struct next start_status(struct call *call)
{
    call_choose_ci_target(call, DEFAULT_REF, &CALL_STATE(call, struct build)->target);
    return then(read_status);
}

static struct next judge_round(struct call *call)
{
    struct build *build = STATE_OF(call, struct build);
    struct verdict *verdict = &build->ci.verdict;
    const char *sha = build->ci.sha ? build->ci.sha : "unknown";
    /* A run knows its own jobs, so it has nothing to settle. */
    struct verdict copy = *verdict;
    /* A new tag or pull request brings new checks to an old commit, so age counts only in a wait too short to see. */
    int64_t wall = build->deadline - build->began < DEBOUNCE_MS ? timestamp_now() : 0;
    build->debounce_left =
        debounce_observe(&build->debounce, sha, build->target.run_id ? &copy : verdict, loop_now(), wall);
    if (!build->first_sha[0])
        memcpy(build->first_sha, build->debounce.sha, sizeof build->first_sha);
    bool terminal = verdict->count == 0 ? build->debounce_left == 0 : verdict_is_final(verdict);
    build->over = terminal || (verdict->in[BUCKET_FAIL] > 0 && arg_bool(call, param_fail_fast.name));

    struct buf *out = build->snapshot;
    out->len = 0;
    json_open(out, '{');
    add_status(out, build, terminal);
    if (strcmp(build->first_sha, build->debounce.sha) != 0)
        json_put_cstr(out, "superseded_sha", build->first_sha);
    if (!build->over && build->debounce_left > 0)
        json_put_cstr(out, "note", "More checks may yet appear.");
    if (!build->over)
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
    struct build *build = STATE_OF(call, struct build);
    uint64_t now = loop_now(), least = build->snapshot->len > 0 ? LAST_ROUND_MS : FIRST_ROUND_MS;
    arena_on_free(call->arena, free_timer, &build->round_limit);
    timer_start(&build->round_limit, MAX(build->deadline, now + least) - now, on_round_limit, call);
    call->etag_cache = &build->etag_cache;
    call_read_ci_status(call, &build->target, counts_runs(call, &build->target), &build->ci);
    return then(judge_round);
}

static struct next answer_wait(struct call *call)
{
    const struct build *build = STATE_OF(call, struct build);
    struct buf *out = &call->reply->head;
    buf_add(out, buf_str(build->snapshot));
    json_put_flag(out, "timed_out", !build->over);
    json_put_cstr(out, "last_error", build->round.error);
    json_put_int(out, "waited_secs", (int64_t)((loop_now() - build->began) / SECOND_MS));
    return reply_close(call);
}

static struct next poll_checks(struct call *call);

static struct next after_round(struct call *call)
{
    struct build *build = STATE_OF(call, struct build);
    uint64_t now = loop_now(), pause = (uint64_t)build->etag_cache.pause_seconds * SECOND_MS;
    bool out_of_time = now + pause >= build->deadline;
    build->etag_cache.pause_seconds = 0;
    if (build->round.error &&
        (!build->round.retryable ||
         (build->snapshot->len == 0 && (out_of_time || ++build->failures == MAX_FAILURES_AT_START))))
        return call_fail_with(call, &build->round);
    if (build->over || now >= build->deadline)
        return answer_wait(call);
    if (out_of_time) {
        /* Answering now would only bring the next call sooner. */
        call_sleep(call, build->deadline - now);
        return then(answer_wait);
    }
    uint64_t delay = build->snapshot->len > 0 ? wait_interval(&build->debounce, now) : SECOND_MS;
    if (build->debounce_left > 0 && !build->round.error)
        delay = MIN(delay, build->debounce_left);
    delay = MIN(delay, build->deadline - now);
    call_sleep(call, MAX(delay, pause));
    return then(poll_checks);
}

static struct next poll_checks(struct call *call)
{
    struct build *build = STATE_OF(call, struct build);
    call_round(call, begin_round, build, &build->round);
    return then(after_round);
}

static void forget(void *etag_cache)
{
    etag_cache_forget(etag_cache);
}

static struct next start_wait(struct call *call, enum ci_target_default fallback, const struct param *seconds)
{
    struct build *build = CALL_STATE(call, struct build);
    build->began = loop_now();
    build->deadline = wait_deadline(call, seconds);
    build->snapshot = arena_buf(call->arena);
    arena_on_free(call->arena, forget, &build->etag_cache);
    call_choose_ci_target(call, fallback, &build->target);
    return then(poll_checks);
}

static struct next wait_for_build(struct call *call)
{
    return start_wait(call, DEFAULT_REF, &param_wait_secs);
}

static struct next wait_for_pull(struct call *call)
{
    return start_wait(call, DEFAULT_PULL, &param_timeout_secs);
}

static const struct tool tools[] = {
    {
        .name = "build_status",
        .summary = "Say how CI stands now for a ref (default: the current branch) or a run, with the failing checks.",
        .listed = true,
        .optional = PARAMS(&param_build_ref, &param_run_id, &param_run_limit),
        .endpoint = ENDPOINT_RESOLVE_REF,
        .start = start_status,
    },
    {
        .name = "build_watch",
        .summary = "Wait until CI finishes for a ref (default: the current branch) or a run. If timed_out, call again.",
        .optional = PARAMS(&param_build_ref, &param_run_id, &param_wait_secs),
        .endpoint = ENDPOINT_RESOLVE_REF,
        .start = wait_for_build,
        .waits = true,
    },
    {
        .name = "pr_build_wait",
        .summary = "Wait until a pull request's checks finish or one fails, following new pushes. If timed_out, call "
                   "again.",
        .listed = true,
        .optional = PARAMS(&param_pull_index, &param_fail_fast, &param_timeout_secs),
        .endpoint = ENDPOINT_PULL,
        .start = wait_for_pull,
        .waits = true,
    },
};

const struct tool_group tools_builds = TOOL_GROUP("ci", tools);
