#include "base/loop.h"

#include <uv.h>

#include "base/memory.h"

struct timer_handle {
    uv_timer_t uv;
    void (*fire)(void *);
    void *context;
    struct timer_handle *next_spare;
};

static uv_loop_t *loop;
static uv_prepare_t before_waiting;
static uv_idle_t next_turn;
/* Closing a handle would cost each call one more turn of the loop, so those of freed timers are used again. */
static struct timer_handle *spare_timers;
static struct list soon = {&soon, &soon};
static struct list yielded = {&yielded, &yielded};

uv_loop_t *loop_get(void)
{
    if (!loop) {
        loop = must(uv_default_loop());
        uv_prepare_init(loop, &before_waiting);
        uv_idle_init(loop, &next_turn);
    }
    return loop;
}

void loop_run(void)
{
    uv_run(loop_get(), UV_RUN_DEFAULT);
}

uint64_t loop_now(void)
{
    return uv_now(loop_get());
}

static void run_soon(uv_prepare_t *handle)
{
    for (struct list *link; (link = list_shift(&soon));) {
        struct deferred *deferred = CONTAINER_OF(link, struct deferred, link);
        deferred->run(deferred->context);
    }
    uv_prepare_stop(handle);
}

static void enqueue(struct list *queue, struct deferred *deferred, void (*run)(void *), void *context)
{
    loop_get();
    list_remove(&deferred->link);
    deferred->run = run;
    deferred->context = context;
    list_append(queue, &deferred->link);
}

void loop_soon(struct deferred *deferred, void (*run)(void *), void *context)
{
    enqueue(&soon, deferred, run, context);
    uv_prepare_start(&before_waiting, run_soon);
}

/* Only one runs in each turn, so that the slices of many long calls do not add up to a stall. */
static void run_yielded(uv_idle_t *handle)
{
    struct list *link = list_shift(&yielded);
    if (!link) {
        uv_idle_stop(handle);
        return;
    }
    list_append(&soon, link);
    uv_prepare_start(&before_waiting, run_soon);
}

void loop_yield(struct deferred *deferred, void (*run)(void *), void *context)
{
    enqueue(&yielded, deferred, run, context);
    uv_idle_start(&next_turn, run_yielded);
}

void deferred_cancel(struct deferred *deferred)
{
    list_remove(&deferred->link);
}

bool deferred_is_pending(const struct deferred *deferred)
{
    return deferred->link.next != NULL;
}

static void on_timer(uv_timer_t *uv)
{
    struct timer_handle *handle = CONTAINER_OF(uv, struct timer_handle, uv);
    handle->fire(handle->context);
}

void timer_start(struct timer *timer, uint64_t delay_ms, void (*fire)(void *), void *context)
{
    if (!timer->handle && spare_timers) {
        timer->handle = spare_timers;
        spare_timers = spare_timers->next_spare;
        uv_ref((uv_handle_t *)&timer->handle->uv);
    } else if (!timer->handle) {
        timer->handle = NEW(struct timer_handle);
        uv_timer_init(loop_get(), &timer->handle->uv);
    }
    timer->handle->fire = fire;
    timer->handle->context = context;
    uv_timer_start(&timer->handle->uv, on_timer, delay_ms, 0);
}

void timer_background(struct timer *timer)
{
    uv_unref((uv_handle_t *)&timer->handle->uv);
}

void timer_stop(struct timer *timer)
{
    if (timer->handle)
        uv_timer_stop(&timer->handle->uv);
}

void timer_free(struct timer *timer)
{
    if (!timer->handle)
        return;
    timer_stop(timer);
    timer->handle->next_spare = spare_timers;
    spare_timers = timer->handle;
    timer->handle = NULL;
}
