#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/params.h"
#include "ops/windows.h"
#include "tools/catalog.h"

struct pull_diff {
    struct response head;
    struct diff_window *window;
};

static struct next answer_diff(struct call *call)
{
    const struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    const char *head = json_get_cstr(diff->head.json, json_get(diff->head.json, "sha") ? "sha" : "head_sha");
    if (diff->head.outcome.error)
        return call_fail_with(call, &diff->head.outcome);
    if (call->cursor.commit && !str_is(str_of(head), call->cursor.commit))
        return call_fail(call,
                         "The pull request's head has moved to %s since the last page. "
                         "Start again with only index and paths.",
                         head);
    json_put_cstr(reply_open(call), "head_sha", head);
    call->cursor.commit = head;
    return reply_diff(call, diff->window, NULL);
}

static struct next read_diff(struct call *call)
{
    struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    diff->window = call_diff_window(call);
    call_fetch(call, &(struct request){call->tool->endpoint, .sink = &diff_window_sink, .context = diff->window}, NULL);
    return then(answer_diff);
}

static struct next get_pull_request_diff(struct call *call)
{
    struct pull_diff *diff = CALL_STATE(call, struct pull_diff);
    /* The diff is made from the head's ref, which lags behind the pull request's own head_sha just after a push. The
     * request is optional, so that a missing pull request is reported as that. */
    enum endpoint_id head = forge_endpoint(call->forge, ENDPOINT_PULL_HEAD) ? ENDPOINT_PULL_HEAD : ENDPOINT_PULL;
    call_fetch(call, &(struct request){head, .optional = true}, &diff->head);
    /* A merge is pinned to the head that is named here, so it must not be newer than the diff. Later pages name no new
     * one. */
    return call->cursor.commit ? read_diff(call) : then(read_diff);
}

static const struct tool tools[] = {
    {
        .name = "get_pull_request_diff",
        .summary = "Read a pull request's diff. A large one starts with per-file counts: choose paths, or follow next.",
        .listed = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(DIFF_WINDOW_PARAMS, &param_max_bytes),
        .endpoint = ENDPOINT_PULL_DIFF,
        .start = get_pull_request_diff,
    },
};

const struct tool_group tools_pull_diff = TOOL_GROUP("pulls", tools);
