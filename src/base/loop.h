/* The process's one event loop: deferred work and timers. */
#pragma once

#include <stdint.h>

#include "base/list.h"

struct uv_loop_s *loop_get(void);
/* Runs until nothing is left to wait for. */
void loop_run(void);
/* Monotonic milliseconds, as of the start of this turn of the loop. */
uint64_t loop_now(void);

/* Embedded in its owner, who cancels it before being freed. Zeroed is idle. Scheduling it twice runs it once. */
struct deferred {
    struct list link;
    void (*run)(void *context);
    void *context;
};

/* Runs after the current callback has returned, before the loop next waits. */
void loop_soon(struct deferred *deferred, void (*run)(void *), void *context);
/* Runs in a later turn of the loop, so that I/O is served in between. */
void loop_yield(struct deferred *deferred, void (*run)(void *), void *context);
void deferred_cancel(struct deferred *deferred);
bool deferred_is_pending(const struct deferred *deferred);

/* Fires once. Zeroed is idle; the owner calls timer_free before being freed. */
struct timer {
    struct timer_handle *handle;
};

/* Restarts a timer that is running. */
void timer_start(struct timer *timer, uint64_t delay_ms, void (*fire)(void *), void *context);
/* Lets the process exit while this started timer is pending. */
void timer_background(struct timer *timer);
void timer_stop(struct timer *timer);
void timer_free(struct timer *timer);
