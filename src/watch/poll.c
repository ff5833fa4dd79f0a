/* One look at a watched pull request, and the events that follow from it.
 *
 *  the pull request and its verdict --it has changed--> its comments and reviews --> place new threads --> queue events
 *                 +-----------------------------------------------------------------------------------------^ */
#include <stdlib.h>

#include "base/array.h"
#include "base/json_write.h"
#include "base/secrets.h"
#include "base/timestamp.h"
#include "forge/quirks.h"
#include "ops/ci_status.h"
#include "ops/notes.h"
#include "ops/rows.h"
#include "watch/watch.h"

enum { MAX_EVENT_BODY = 2000, FAILING_EARLY = 1 };

const struct param param_watch = {"watch", .description = "Handle from an earlier call", .local = true};

struct look {
    struct ci_target target;
    struct watched *pull;
    struct outcome outcome;
    struct ci_status ci;
    struct buf *fingerprint;
    struct notes notes;
};

static bool has_moved(const struct look *look)
{
    return !str_equal(buf_str(look->fingerprint), buf_str(&look->pull->fingerprint));
}

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t key_of(const struct note *note)
{
    return (uint64_t)note->id << 2 | note->kind;
}

/* Among the first `known` keys, which are sorted. */
static bool was_seen(const struct watched *pull, size_t known, const struct note *note)
{
    return known > 0 && bsearch(&(uint64_t){key_of(note)}, pull->seen.data, known, sizeof(uint64_t), by_value);
}

static struct next place_new_notes(struct call *call)
{
    struct look *look = STATE_OF(call, struct look);
    bool has_new = false;
    for (size_t i = 0; i < look->notes.count; i++)
        has_new |= look->notes.all[i]->placement &&
                   !was_seen(look->pull, ARRAY_COUNT(&look->pull->seen, uint64_t), look->notes.all[i]);
    if (has_new)
        call_place_threads(call, look->ci.pull, &look->notes);
    return done();
}

static struct next read_notes_if_moved(struct call *call)
{
    struct look *look = STATE_OF(call, struct look);
    look->fingerprint = arena_buf(call->arena);
    row_put(look->fingerprint, look->ci.pull, WORDS("updated_at", "head_sha", "state", "comments", "review_comments"));
    if (!look->pull->watch)
        return look->notes.outcome.error ? call_fail_with(call, &look->notes.outcome) : done();
    if (has_moved(look) || look->pull->recheck || forge_has_quirk(call->forge, QUIRK_SILENT_NOTES))
        call_read_notes(call, look->target.index, false, &look->notes);
    return then(place_new_notes);
}

static struct next read_pull(struct call *call)
{
    struct look *look = STATE_OF(call, struct look);
    call->etag_cache = &look->pull->etag_cache;
    call_read_ci_status(call, &look->target, &look->ci);
    /* The first look always needs the notes. The second reads them again, so none can fall between. Their failure waits
     * for the pull request's own, since Gitea answers 500 for the comments of one that does not exist. */
    if (!look->pull->watch)
        call_read_notes(call, look->target.index, true, &look->notes);
    return then(read_notes_if_moved);
}

static void tell_note(struct watched *pull, const struct note *note)
{
    static const unsigned wakes[] = {
        [NOTE_COMMENT] = WAKE_COMMENT, [NOTE_REVIEW] = WAKE_REVIEW, [NOTE_INLINE] = WAKE_COMMENT | WAKE_REVIEW};
    /* A review with no verdict and no text only carries inline comments, which are events of their own. */
    if (note->kind == NOTE_REVIEW && str_is(note->state, "COMMENT") && note->body.len == 0)
        return;
    struct buf *out = event_open(pull, note->kind == NOTE_REVIEW ? "review" : "comment", wakes[note->kind]);
    row_put(out, note->row, WORDS("id", "user", "state"));
    if (note->placement)
        placement_add(out, note->placement);
    row_put_body(out, note->row, MAX_EVENT_BODY);
    event_close(pull);
}

/* The highest id seen would not do, since a review gets its id when it is begun and appears when it is submitted. */
static void take_notes(struct watched *pull, const struct notes *notes)
{
    size_t known = ARRAY_COUNT(&pull->seen, uint64_t);
    for (size_t i = 0; i < notes->count; i++) {
        if (was_seen(pull, known, notes->all[i]))
            continue;
        ARRAY_PUSH(&pull->seen, uint64_t, key_of(notes->all[i]));
        if (pull->watch)
            tell_note(pull, notes->all[i]);
    }
    qsort(ARRAY_ITEMS(&pull->seen, uint64_t), ARRAY_COUNT(&pull->seen, uint64_t), sizeof(uint64_t), by_value);
}

/* Checks are news at their first failure and when all have finished. */
static void take_checks(struct watched *pull, struct ci_status *ci)
{
    struct verdict *verdict = &ci->verdict;
    pull->debounce_left = debounce_observe(&pull->debounce, ci->sha, verdict, loop_now(), timestamp_now());
    pull->conclusion = verdict_conclusion(verdict);
    pull->checks_running = verdict->count > 0 && !verdict_is_final(verdict);
    uint64_t news = verdict_is_final(verdict) ? verdict_digest(verdict) : verdict->in[BUCKET_FAIL] ? FAILING_EARLY : 0;
    if (news && news != pull->checks_told && pull->watch) {
        struct buf *out = event_open(pull, "checks", WAKE_CHECKS);
        json_put_cstr(out, "sha", ci->sha);
        verdict_add(out, verdict, verdict_is_final(verdict));
        event_close(pull);
    }
    pull->checks_told = news;
}

/* All in one step, so that a look that fails or is cancelled leaves no trace. Only a pull request that is on the watch
 * has events. */
static void take_look(struct look *look)
{
    struct watched *pull = look->pull;
    uint64_t digest = pull->debounce.digest;
    if (pull->watch && strcmp(pull->debounce.sha, look->ci.sha) != 0) {
        struct buf *out = event_open(pull, "push", WAKE_PUSH);
        json_put_cstr(out, "sha", look->ci.sha);
        json_put_cstr(out, "before", pull->debounce.sha);
        event_close(pull);
        pull->checks_told = 0;
        etag_cache_forget(&pull->etag_cache);
    }
    take_notes(pull, &look->notes);
    take_checks(pull, &look->ci);
    pull->recheck = has_moved(look);
    pull->quiet_polls = pull->recheck || digest != pull->debounce.digest ? 0 : pull->quiet_polls + 1;
    pull->fingerprint.len = 0;
    buf_add(&pull->fingerprint, buf_str(look->fingerprint));
}

static void leave_if_over(const struct look *look)
{
    const char *state = pull_state(look->ci.pull);
    if (words_contain(WORDS("merged", "closed"), state))
        watched_leave(look->pull, state, NULL);
}

static struct next finish_poll(struct call *call)
{
    struct look *look = STATE_OF(call, struct look);
    struct watched *pull = look->pull;
    pull->error.len = 0;
    if (!look->outcome.error) {
        take_look(look);
        leave_if_over(look);
        return done();
    }
    buf_add_cstr(&pull->error, look->outcome.error);
    secrets_redact(&pull->error, call->caller->forge_token);
    pull->quiet_polls++;
    pull->debounce_left = 0;
    bool rate_limited = look->outcome.status == HTTP_STATUS_FORBIDDEN && pull->etag_cache.pause_seconds > 0;
    if (!look->outcome.retryable && !rate_limited)
        watched_leave(pull, "unreadable", buf_cstr(&pull->error));
    return done();
}

static struct next start_poll(struct call *call)
{
    struct look *look = CALL_STATE(call, struct look);
    look->target.index = arg_int(call, param_pull_index.name);
    look->pull = watch_find(watch_of(call, arg_str(call, param_watch.name)), call, look->target.index);
    if (!look->pull)
        return call_fail(call, "The connection no longer leads to this pull request.");
    call_spawn(call, read_pull, look, &look->outcome);
    return then(finish_poll);
}

/* False when there is nothing to add. */
static bool may_add(struct call *call, struct watch *watch)
{
    struct watched *present = watch ? watch_find(watch, call, STATE_OF(call, struct look)->target.index) : NULL;
    if (present)
        watched_hasten(present, true);
    else if (!watch)
        call_fail(call, "The server is stopping.");
    else if (watch->pull_count >= WATCH_MAX_PULLS)
        call_fail(call, "A watch holds at most %d pull requests, so this one was not added.", WATCH_MAX_PULLS);
    return !present && !call->outcome.error;
}

static struct next finish_adding(struct call *call)
{
    struct look *look = STATE_OF(call, struct look);
    struct watch *watch = watch_of(call, arg_str(call, param_watch.name));
    if (may_add(call, watch)) {
        take_look(look);
        watch_add(watch, look->pull);
        leave_if_over(look);
    }
    return done();
}

static struct next look_first(struct call *call)
{
    struct look *look = STATE_OF(call, struct look);
    if (!may_add(call, watch_of(call, arg_str(call, param_watch.name))))
        return done();
    look->pull = watched_new(call, look->target.index);
    call_spawn(call, read_pull, look, NULL);
    return then(finish_adding);
}

static struct next start_adding(struct call *call)
{
    call_choose_ci_target(call, DEFAULT_PULL, &CALL_STATE(call, struct look)->target);
    return then(look_first);
}

static const struct param *const pull_params[] = {&param_pull_index, &param_watch, NULL};

/* They bear the public tool's name, for errors, the audit log and --exclude-tools. */
const struct tool tool_watch_add = {"pr_watch", .optional = pull_params, .start = start_adding,
                                    .endpoint = ENDPOINT_RESOLVE_REF};
const struct tool tool_watch_poll = {"pr_watch", .required = pull_params, .start = start_poll,
                                     .endpoint = ENDPOINT_RESOLVE_REF};
