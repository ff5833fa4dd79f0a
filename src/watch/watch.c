#include "watch/watch.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/utf8.h"
#include "crypto/crypto.h"
#include "engine/params.h"

/* A poll asks for the pull request and its checks; what it asks beyond that is paid for afterwards. */
enum { HANDLE_BYTES = 16, USUAL_REQUESTS = 2, MAX_REFUSALS = 3 };
enum { MAX_ERROR_SHOWN = 300, MAX_WATCHING_BYTES = 12000 };

struct event {
    struct list link;
    unsigned wakes;
    struct buf json;
    struct watched *last_of;
};

/* Shared by every caller and connection. */
struct forge_bucket {
    struct list link;
    struct buf origin;
    struct token_bucket bucket;
};

static struct token_bucket *bucket_for(struct runtime *runtime, const char *origin)
{
    list_each (link, &runtime->watch_buckets)
        if (str_is(buf_str(&CONTAINER_OF(link, struct forge_bucket, link)->origin), origin))
            return &CONTAINER_OF(link, struct forge_bucket, link)->bucket;
    struct forge_bucket *added = NEW(struct forge_bucket);
    buf_add_cstr(&added->origin, origin);
    list_append(&runtime->watch_buckets, &added->link);
    return &added->bucket;
}

static void watched_free(struct watched *pull)
{
    if (pull->poll)
        invocation_cancel(pull->poll);
    if (pull->watch)
        pull->watch->pull_count--;
    list_remove(&pull->link);
    timer_free(&pull->timer);
    etag_cache_forget(&pull->etag_cache);
    buf_free(&pull->fingerprint);
    buf_free(&pull->seen);
    buf_free(&pull->error);
    arena_free(&pull->arena);
    free(pull);
}

static void event_free(struct event *event)
{
    list_remove(&event->link);
    buf_free(&event->json);
    free(event);
}

static void end_watch(void *context)
{
    struct watch *watch = context;
    list_remove(&watch->link);
    timer_free(&watch->idle);
    list_each (link, &watch->events)
        event_free(CONTAINER_OF(link, struct event, link));
    list_each (link, &watch->pulls)
        watched_free(CONTAINER_OF(link, struct watched, link));
    if (watch->engine)
        engine_release(watch->engine);
    watch->engine = NULL;
    if (watch->calls > 0)
        return;
    buf_free(&watch->handle);
    arena_free(&watch->caller_arena);
    free(watch);
}

static void release_watch(void *context)
{
    struct watch *watch = context;
    if (--watch->calls > 0)
        return;
    if (!watch->engine) {
        end_watch(watch);
        return;
    }
    timer_start(&watch->idle, WATCH_IDLE_MS, end_watch, watch);
    timer_background(&watch->idle);
}

struct watch *watch_of(const struct call *call, struct str handle)
{
    struct watch *found = NULL;
    list_each (link, &call->engine->runtime->watches) {
        struct watch *watch = CONTAINER_OF(link, struct watch, link);
        if (strcmp(watch->caller->name, call->caller->name) == 0 &&
            (handle.len == 0 || crypto_secrets_equal(handle, buf_str(&watch->handle))))
            found = watch;
    }
    return found;
}

/* Ends the caller's longest unused watch if they have as many as they may. False when a call holds each of them. */
static bool make_room_for_watch(const struct call *call)
{
    struct watch *unused = NULL;
    size_t count = 0;
    list_each (link, &call->engine->runtime->watches) {
        struct watch *watch = CONTAINER_OF(link, struct watch, link);
        if (strcmp(watch->caller->name, call->caller->name) != 0)
            continue;
        count++;
        unused = unused || watch->calls > 0 ? unused : watch;
    }
    if (count >= WATCHES_PER_CALLER && unused)
        end_watch(unused);
    return count < WATCHES_PER_CALLER || unused;
}

struct watch *watch_hold(struct call *call, struct watch *watch)
{
    if (!watch && !make_room_for_watch(call))
        return NULL;
    if (!watch) {
        watch = NEW(struct watch);
        watch->engine = engine_retain(call->engine);
        crypto_add_random_hex(&watch->handle, HANDLE_BYTES);
        list_init(&watch->pulls);
        list_init(&watch->events);
    }
    list_remove(&watch->link);
    list_append(&call->engine->runtime->watches, &watch->link);
    /* Polls have the rights and the forge token that the caller came with last. */
    arena_free(&watch->caller_arena);
    watch->caller = caller_copy(&watch->caller_arena, call->caller);
    watch->calls++;
    timer_stop(&watch->idle);
    arena_on_free(call->arena, release_watch, watch);
    return watch;
}

static void poll_when_allowed(void *context);

static void poll_at(struct watched *pull, uint64_t time)
{
    uint64_t now = loop_now();
    timer_start(&pull->timer, time > now ? time - now : 0, poll_when_allowed, pull);
    timer_background(&pull->timer);
}

static void schedule(struct watched *pull)
{
    uint64_t interval = watch_interval(pull->quiet_polls, pull->watch->on_poll != NULL, pull->checks_running);
    if (pull->debounce_left > 0)
        interval = MIN(interval, pull->debounce_left);
    if (!pull->left && !pull->poll && !pull->has_tokens)
        poll_at(pull, pull->polled_at + (pull->wanted ? SECOND_MS : MAX(interval, SECOND_MS)));
}

static void account_for_poll(struct watched *pull, int64_t paid)
{
    uint64_t now = loop_now();
    /* A 304 costs nothing at the forge's rate limit, but each poll pays for one request, so that all get their turn. */
    token_bucket_take(pull->bucket, now, MAX(pull->etag_cache.charged, 1) - paid);
    token_bucket_hold(pull->bucket, now + (uint64_t)pull->etag_cache.pause_seconds * SECOND_MS);
    pull->etag_cache.charged = pull->etag_cache.pause_seconds = 0;
    pull->polled_at = now;
    pull->wanted = false;
    schedule(pull);
    if (pull->watch->on_poll)
        pull->watch->on_poll(pull->watch->context);
}

static void on_polled(void *context, const struct reply *reply)
{
    struct watched *pull = context;
    pull->poll = NULL;
    /* The poll deals with the forge's errors itself. This is a refusal by policy, or for lack of a token or memory. */
    pull->refusals = reply->is_error && !reply->is_retryable ? pull->refusals + 1 : 0;
    if (reply->is_error) {
        pull->error.len = 0;
        buf_add(&pull->error, buf_str(&reply->head));
    }
    if (pull->refusals == MAX_REFUSALS)
        watched_leave(pull, "unreadable", buf_cstr(&pull->error));
    account_for_poll(pull, USUAL_REQUESTS);
}

static void start_poll(struct watched *pull)
{
    const struct watch *watch = pull->watch;
    pull->poll = invocation_start(
        &(struct invocation_request){watch->engine, watch->caller, &tool_watch_poll, pull->poll_arguments},
        &(struct invocation_observer){on_polled, .context = pull});
}

static void poll_when_allowed(void *context)
{
    struct watched *pull = context;
    struct watch *watch = pull->watch;
    uint64_t now = loop_now();
    if (watch->event_bytes > WATCH_QUEUE_BYTES) {
        poll_at(pull, now + watch_interval(0, false, false));
        return;
    }
    uint64_t ready = pull->has_tokens ? pull->bucket->held_until : token_bucket_take(pull->bucket, now, USUAL_REQUESTS);
    pull->has_tokens = ready > now;
    if (ready > now)
        poll_at(pull, ready);
    else
        start_poll(pull);
}

void watched_hasten(struct watched *pull, bool wanted)
{
    pull->wanted |= wanted && !pull->left;
    schedule(pull);
}

static void free_unless_added(void *context)
{
    struct watched **slot = context;
    if (*slot)
        watched_free(*slot);
}

struct watched *watched_new(struct call *call, int64_t index)
{
    struct watched *pull = NEW(struct watched);
    struct arena *arena = &pull->arena;
    pull->repository = arena_cstr(arena, str_of(call_repository(call)));
    pull->target = json_new(arena, JSON_OBJECT);
    json_set(pull->target, param_connection.name, json_new_str(arena, str_of(call->forge->connection->name)));
    json_set(pull->target, param_repo.name, json_new_str(arena, str_of(pull->repository)));
    json_set(pull->target, "index", json_new_int(arena, index));
    pull->bucket = bucket_for(call->engine->runtime, url_origin(call->arena, &call->forge->api));
    pull->slot = ARENA_NEW(call->arena, struct watched *);
    *pull->slot = pull;
    arena_on_free(call->arena, free_unless_added, (void *)pull->slot);
    return pull;
}

struct watched *watch_find(const struct watch *watch, const struct call *call, int64_t index)
{
    const char *repository = call_repository(call);
    list_each (link, &watch->pulls) {
        struct watched *pull = CONTAINER_OF(link, struct watched, link);
        if (json_get_int(pull->target, "index") == index && str_is_nocase(str_of(pull->repository), repository) &&
            str_is(json_get_str(pull->target, param_connection.name), call->forge->connection->name))
            return pull;
    }
    return NULL;
}

void watch_add(struct watch *watch, struct watched *pull)
{
    *pull->slot = NULL;
    pull->slot = NULL;
    pull->watch = watch;
    pull->poll_arguments = json_copy(&pull->arena, pull->target);
    json_set(pull->poll_arguments, param_watch.name, json_new_str(&pull->arena, buf_str(&watch->handle)));
    pull->added_at = loop_now();
    watch->pull_count++;
    list_append(&watch->pulls, &pull->link);
    account_for_poll(pull, 0);
}

static void watched_add_name(struct buf *out, const struct watched *pull)
{
    const struct watch *watch = pull->watch;
    const struct json *connection = json_get(pull->target, param_connection.name);
    if (!str_is(connection->text, watch->engine->config->default_connection))
        json_put(out, param_connection.name, connection);
    json_put_cstr(out, param_repo.name, pull->repository);
    json_put(out, "index", json_get(pull->target, "index"));
}

void watch_add_listing(struct buf *out, const struct watch *watch)
{
    size_t start = out->len, unlisted = 0;
    json_open_at(out, "watching", '[');
    list_each (link, &watch->pulls) {
        const struct watched *pull = CONTAINER_OF(link, struct watched, link);
        unlisted += !pull->left && out->len - start > MAX_WATCHING_BYTES;
        if (pull->left || unlisted)
            continue;
        json_open(out, '{');
        watched_add_name(out, pull);
        json_put_cstr(out, "checks", pull->conclusion);
        json_put_str(out, "last_error", utf8_head(buf_str(&pull->error), MAX_ERROR_SHOWN));
        json_put_flag(out, "rate_limited", pull->bucket->held_until > loop_now());
        json_close(out, '}');
    }
    json_close(out, ']');
    if (unlisted)
        json_put_size(out, "not_listed", unlisted);
}

static struct event *newest_event(const struct watched *pull)
{
    return CONTAINER_OF(pull->watch->events.prev, struct event, link);
}

struct buf *event_open(struct watched *pull, const char *name, unsigned wakes)
{
    struct event *event = NEW(struct event);
    event->wakes = wakes;
    list_append(&pull->watch->events, &event->link);
    json_open(&event->json, '{');
    json_put_cstr(&event->json, "event", name);
    watched_add_name(&event->json, pull);
    return &event->json;
}

void event_close(struct watched *pull)
{
    struct event *event = newest_event(pull);
    json_close(&event->json, '}');
    pull->watch->event_bytes += event->json.len;
}

void watched_leave(struct watched *pull, const char *name, const char *error)
{
    json_put_cstr(event_open(pull, name, WAKE_ALWAYS), "error", error);
    event_close(pull);
    newest_event(pull)->last_of = pull;
    pull->left = true;
    timer_stop(&pull->timer);
}

bool watch_has_news(const struct watch *watch, unsigned until)
{
    list_each (link, &watch->events)
        if (CONTAINER_OF(link, struct event, link)->wakes & (until | WAKE_ALWAYS))
            return true;
    return watch->event_bytes > WATCH_REPLY_BYTES;
}

void watch_deliver(struct watch *watch, struct buf *out)
{
    size_t written = 0;
    json_open_at(out, "events", '[');
    list_each (link, &watch->events) {
        struct event *event = CONTAINER_OF(link, struct event, link);
        /* What is held back was due in this reply, so the next call must not wait for it. */
        if (written > 0 && written + event->json.len > WATCH_REPLY_BYTES) {
            event->wakes |= WAKE_ALWAYS;
            break;
        }
        json_add_raw(out, buf_str(&event->json));
        written += event->json.len;
        if (event->last_of)
            watched_free(event->last_of);
        event_free(event);
    }
    json_close(out, ']');
    watch->event_bytes -= written;
    json_put_flag(out, "more_events", !list_empty(&watch->events));
}

void watches_use_engine(struct engine *engine)
{
    list_each (link, &engine->runtime->watches) {
        struct watch *watch = CONTAINER_OF(link, struct watch, link);
        struct engine *previous = watch->engine;
        watch->engine = engine_retain(engine);
        engine_release(previous);
    }
}

void watches_end(struct runtime *runtime)
{
    list_each (link, &runtime->watches)
        end_watch(CONTAINER_OF(link, struct watch, link));
    for (struct list *link; (link = list_shift(&runtime->watch_buckets));) {
        buf_free(&CONTAINER_OF(link, struct forge_bucket, link)->origin);
        free(CONTAINER_OF(link, struct forge_bucket, link));
    }
}
