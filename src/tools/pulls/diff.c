#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/params.h"
#include "ops/refs.h"
#include "ops/windows.h"
#include "tools/catalog.h"

static const struct param param_head_sha = {"head_sha", .hidden = true, .place = PLACE_LOCAL};

struct pull_diff {
    const char *head;
    struct outcome resolution;
    struct diff_window *window;
};

static struct next answer_diff(struct call *call)
{
    const struct pull_diff *diff = call->state;
    if (diff->resolution.error)
        return call_fail_with(call, &diff->resolution);
    if (arg(call, param_head_sha.name) && !arg_is(call, param_head_sha.name, diff->head))
        return call_fail(call,
                         "The pull request's head has moved to %s since the last page. "
                         "Start again with only index and paths.",
                         diff->head);
    json_put_cstr(reply_open(call), "head_sha", diff->head);
    return reply_diff(call, diff->window, pin_argument(call, param_head_sha.name, diff->head));
}

/* The diff is made from this ref, which lags behind the pull request's own head.sha just after a push. */
static struct next resolve_head(struct call *call)
{
    struct pull_diff *diff = call->state;
    call_resolve_ref(call, arena_printf(call->arena, "refs/pull/%s/head", arg_cstr(call, "index")), &diff->head);
    return done();
}

static struct next read_diff(struct call *call)
{
    struct pull_diff *diff = call->state;
    diff->window = call_diff_window(call);
    call_fetch(call, &(struct request){call->tool->route, .sink = &diff_window_sink, .context = diff->window}, NULL);
    return then(answer_diff);
}

static struct next get_pull_request_diff(struct call *call)
{
    struct pull_diff *diff = CALL_STATE(call, struct pull_diff);
    /* Optional, so that a missing pull request is reported as that. */
    call_spawn(call, resolve_head, diff, &diff->resolution);
    /* A merge is pinned to the head that is named here, so it must not be newer than the diff. Later pages name no new
     * one. */
    return arg(call, param_head_sha.name) ? read_diff(call) : then(read_diff);
}

static const struct tool tools[] = {
    {
        .name = "get_pull_request_diff",
        .summary = "Read a pull request's diff. A large one starts with per-file counts: choose paths, or follow next.",
        .listed = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(DIFF_WINDOW_PARAMS, &param_max_bytes, &param_head_sha),
        .route = {HTTP_GET, "~/pulls/{index}.diff"},
        .start = get_pull_request_diff,
    },
};

const struct tool_group tools_pull_diff = TOOL_GROUP("pulls", tools);
