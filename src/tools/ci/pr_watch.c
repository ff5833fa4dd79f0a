/*  find or make the watch --> (add a pull request) --> news, or out of time? --> deliver the events
 *                                                       ^          | no
 *                                                       +-- sleep until a poll ends */
#include "base/json_write.h"
#include "engine/checkout.h"
#include "engine/reply.h"
#include "ops/ci_target.h"
#include "ops/waiting.h"
#include "tools/catalog.h"
#include "watch/watch.h"

#define PROGRESS_MS (10 * SECOND_MS)
/* A short wait asks what is new now, so it lasts until the polls that it started have answered, or this long. */
#define FRESH_WITHIN_MS (8 * SECOND_MS)

/* In the order of enum wake. */
static const char *const wake_names[] = {"comment", "review", "checks", "push", NULL};
static const struct param param_until = {"until", .description = "Default all", .list = true, .choices = wake_names,
                                         .local = true};
/* The tool can be called without a repository, to wait on a watch, so it declares these two itself. */
static const struct param param_any_owner = {"owner", .local = true}, param_any_repo = {"repo", .local = true};

struct waiter {
    struct watch *watch;
    unsigned until;
    uint64_t began, deadline;
    bool must_add;
    struct reply added;
    struct op sleep;
    struct timer timer;
};

static struct buf *open_answer(struct call *call)
{
    const struct waiter *waiter = STATE_OF(call, struct waiter);
    struct buf *out = reply_open(call);
    json_put_str(out, "watch", buf_str(&waiter->watch->handle));
    if (waiter->added.is_error)
        json_put_str(out, "not_added", buf_str(&waiter->added.head));
    return out;
}

static struct next answer(struct call *call, bool timed_out)
{
    struct watch *watch = STATE_OF(call, struct waiter)->watch;
    struct buf *out = open_answer(call);
    watch_deliver(watch, out);
    json_put_flag(out, "timed_out", timed_out);
    watch_add_listing(out, watch);
    return reply_close(call);
}

static void cancel_sleep(struct op *op)
{
    timer_stop(&CONTAINER_OF(op, struct waiter, sleep)->timer);
}

static void wake(void *context)
{
    struct waiter *waiter = context;
    if (waiter->sleep.link.next) {
        cancel_sleep(&waiter->sleep);
        op_end(&waiter->sleep);
    }
}

static bool awaits_poll(const struct watch *watch)
{
    list_each (link, &watch->pulls) {
        const struct watched *pull = CONTAINER_OF(link, struct watched, link);
        if (pull->wanted && pull->bucket->held_until <= loop_now())
            return true;
    }
    return false;
}

static struct next wait_for_news(struct call *call)
{
    struct waiter *waiter = STATE_OF(call, struct waiter);
    const struct watch *watch = waiter->watch;
    uint64_t now = loop_now();
    uint64_t end = awaits_poll(watch) ? MAX(waiter->deadline, waiter->began + FRESH_WITHIN_MS) : waiter->deadline;
    if (watch_has_news(watch, waiter->until) || watch->pull_count == 0)
        return answer(call, false);
    if (now >= end)
        return answer(call, true);
    call_progress(call, "Watching %zu pull request%s", watch->pull_count, watch->pull_count == 1 ? "" : "s");
    op_begin(call, &waiter->sleep, cancel_sleep);
    timer_start(&waiter->timer, MIN(end - now, PROGRESS_MS), wake, waiter);
    return then(wait_for_news);
}

static void stop_blocking(void *context)
{
    struct waiter *waiter = context;
    waiter->watch->on_poll = NULL;
    timer_free(&waiter->timer);
}

static struct next block(struct call *call)
{
    struct waiter *waiter = STATE_OF(call, struct waiter);
    struct watch *watch = waiter->watch;
    if (waiter->added.is_error && waiter->must_add)
        return call_fail(call, "%s", buf_cstr(&waiter->added.head));
    if (watch->on_poll) {
        struct buf *out = open_answer(call);
        json_put_cstr(out, "note", "Another call is waiting on this watch, and will receive the events.");
        watch_add_listing(out, watch);
        return reply_close(call);
    }
    watch->on_poll = wake;
    watch->context = waiter;
    arena_on_free(call->arena, stop_blocking, waiter);
    bool is_short = waiter->deadline <= waiter->began + watch_interval(0, true, false);
    list_each (link, &watch->pulls) {
        struct watched *pull = CONTAINER_OF(link, struct watched, link);
        watched_hasten(pull, is_short && pull->added_at < waiter->began);
    }
    return then(wait_for_news);
}

static unsigned wakes_asked(const struct call *call)
{
    unsigned until = 0;
    json_each (name, arg(call, param_until.name))
        for (unsigned i = 0; wake_names[i]; i++)
            until |= (unsigned)str_is(name->text, wake_names[i]) << i;
    return until ? until : ~0U;
}

static struct next start(struct call *call)
{
    struct waiter *waiter = CALL_STATE(call, struct waiter);
    struct str handle = arg_str(call, param_watch.name);
    /* Several clients may share a token, and only its handle tells them apart. The operator is one client. */
    struct watch *known = handle.len > 0 || call->caller->kind == CALLER_OPERATOR ? watch_of(call, handle) : NULL;
    if (handle.len > 0 && !known)
        return call_fail(call, "There is no such watch: one ends after 30 minutes without a call, and when the server "
                               "restarts. Start another without \"watch\", and see get_pull_request_context for what "
                               "happened meanwhile.");
    waiter->watch = watch_hold(call, known);
    if (!waiter->watch)
        return call_fail(call, "This caller is already waiting on %d watches. Pass \"watch\" to use one of them.",
                         WATCHES_PER_CALLER);
    waiter->until = wakes_asked(call);
    waiter->began = loop_now();
    waiter->deadline = wait_deadline(call, &param_wait_secs);
    waiter->must_add = arg(call, param_pull_index.name) || (handle.len == 0 && waiter->watch->pull_count == 0);
    if (waiter->must_add || (handle.len == 0 && target_remote(call->engine, call->caller))) {
        struct json *arguments = json_copy(call->arena, call->args);
        for (const char *const *own = WORDS("until", "wait_secs"); *own; own++)
            json_remove(arguments, *own);
        json_set(arguments, param_watch.name, json_new_str(call->arena, buf_str(&waiter->watch->handle)));
        call_tool(call, &tool_watch_add, arguments, &waiter->added);
    }
    return then(block);
}

static const struct tool tools[] = {
    {
        .name = "pr_watch",
        .summary = "Add a pull request to your watch, and wait for news on any in it. Events between calls are kept: "
                   "call again with watch.",
        .keywords = "pull monitor activity wait comments events",
        .scope = SCOPE_FORGE,
        .listed = true,
        .optional =
            PARAMS(&param_any_owner, &param_any_repo, &param_pull_index, &param_until, &param_wait_secs, &param_watch),
        .endpoint = ENDPOINT_PULL,
        .start = start,
        .authored = true,
        .waits = true,
    },
};

const struct tool_group tools_pr_watch = TOOL_GROUP("ci", tools);
