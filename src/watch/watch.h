/* A client's watch over pull requests: it outlives calls, polls on a schedule, and queues what it finds.
 * Every poll is an invocation of the caller's, so it passes policy as any call does. */
#pragma once

#include "engine/etag_cache.h"
#include "engine/invocation.h"
#include "ops/pacing.h"

#define WATCH_MAX_PULLS 100
#define WATCHES_PER_CALLER 20
#define WATCH_IDLE_MS (30 * MINUTE_MS)
/* What a reply carries. More than this wakes a call whatever it waits for. */
#define WATCH_REPLY_BYTES ((size_t)16000)
/* Polling rests while this much is undelivered, which loses nothing. */
#define WATCH_QUEUE_BYTES MIB

enum wake { WAKE_COMMENT = 1, WAKE_REVIEW = 2, WAKE_CHECKS = 4, WAKE_PUSH = 8, WAKE_ALWAYS = 16 };

struct watch {
    struct list link;
    struct buf handle;
    struct arena caller_arena;
    const struct caller *caller;
    struct engine *engine; /* NULL once the watch has ended */
    struct list pulls, events;
    size_t pull_count, event_bytes;
    size_t calls; /* that hold it */
    struct timer idle;
    /* Set while a call blocks on it; runs after each poll. */
    void (*on_poll)(void *context);
    void *context;
};

struct watched {
    struct list link;
    struct watch *watch;   /* NULL until it is added */
    struct watched **slot; /* until then, where its call owns it */
    struct arena arena;
    struct json *target;         /* the arguments connection, repo and index */
    struct json *poll_arguments; /* those and the watch's handle */
    const char *repository;

    /* As of the last poll that succeeded. */
    struct buf fingerprint; /* the members of the pull request that any activity changes */
    bool recheck;           /* the notes are read once more, since two changes in one second have one fingerprint */
    struct buf seen;        /* the notes' keys, sorted */
    struct debounce debounce;
    uint64_t debounce_left, checks_told;
    const char *conclusion;
    bool checks_running;
    bool left; /* it stays, unpolled, until its last event is delivered */

    struct buf error; /* of the last poll */
    unsigned quiet_polls, refusals;
    struct etag_cache etag_cache;
    struct token_bucket *bucket;
    struct timer timer;
    struct invocation *poll;
    uint64_t added_at, polled_at;
    bool has_tokens; /* it has paid the bucket for its next poll, and waits for its turn */
    bool wanted;     /* a call waits for its next poll */
};

/* The caller's watch with that handle or, for an empty one, the one that they used last; or NULL. */
struct watch *watch_of(const struct call *call, struct str handle);
/* Keeps that watch, or a new one for NULL, at least as long as the call's arena. NULL when the caller has too many. */
struct watch *watch_hold(struct call *call, struct watch *watch);

/* For the call's repository. It is freed with the call's arena unless it is added. */
struct watched *watched_new(struct call *call, int64_t index);
struct watched *watch_find(const struct watch *watch, const struct call *call, int64_t index);
void watch_add(struct watch *watch, struct watched *pull);
/* Brings the next poll forward to what a blocked call is owed or, with `wanted`, to now. */
void watched_hasten(struct watched *pull, bool wanted);

/* Opens the object of a new event, and returns the buffer for its other members. */
struct buf *event_open(struct watched *pull, const char *name, unsigned wakes);
void event_close(struct watched *pull);
/* Queues a last event. `error` may be NULL. */
void watched_leave(struct watched *pull, const char *name, const char *error);
bool watch_has_news(const struct watch *watch, unsigned until);
/* Writes the members events and more_events, and forgets the events that it wrote. */
void watch_deliver(struct watch *watch, struct buf *out);
/* Writes the member "watching". */
void watch_add_listing(struct buf *out, const struct watch *watch);

/* In no catalogue: the first look at a pull request, which adds it to the caller's watch, and every later one. Both
 * take the watch's handle. */
extern const struct param param_watch;
extern const struct tool tool_watch_add, tool_watch_poll;

/* For the owner of the engine: after a reload, and before the process ends. */
void watches_use_engine(struct engine *engine);
void watches_end(struct runtime *runtime);
