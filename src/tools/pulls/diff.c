/* A merge is pinned to the head that a diff's reply names, so that head must never be newer than the diff. It is read
 * first, unless it was seen before the diff is asked for and is found to be the same beside it. */
#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/commit_diff.h"
#include "ops/params.h"
#include "ops/pull.h"
#include "ops/pull_diff.h"
#include "ops/refs.h"
#include "ops/reviews.h"
#include "ops/users.h"
#include "ops/windows.h"
#include "tools/catalog.h"

struct pull_diff {
    const char *expected_head, *head;
    struct diff_window *window;

    const char *since;
    const char *user;
    struct rows reviews;
};

static struct next answer_diff(struct call *call)
{
    const struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    if (call->cursor.commit && !str_is(str_of(diff->head), call->cursor.commit))
        return call_fail(call,
                         "The pull request's head has moved to %s since the last page. "
                         "Start again with only index and paths.",
                         diff->head);
    struct buf *out = reply_open(call);
    json_put_cstr(out, "head_sha", diff->head);
    json_put_cstr(out, "since", diff->since);
    call->cursor.commit = diff->head;
    return reply_diff(call, diff->window, diff->since ? pin_argument(call, "since", diff->since) : NULL);
}

static void read_window(struct call *call, struct pull_diff *diff)
{
    diff->window = call_diff_window(call);
    call_read_pull_diff(call, arg_int(call, "index"), &diff_window_sink, diff->window, NULL);
}

static struct next read_diff_after_head(struct call *call)
{
    struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    if (!diff->expected_head || (!call->cursor.commit && !str_is(str_of(diff->head), diff->expected_head)))
        read_window(call, diff);
    return then(answer_diff);
}

/* On Gitea an answer to a thread is a review too: one without a text, of the commit that the thread began on. */
static bool may_be_answer(const struct json *first, const struct json *review)
{
    bool is_bare = review_is(review, "COMMENT") && !json_get(review, "body");
    for (; is_bare && first != review; first = first->next)
        if (str_equal(json_get_str(first, "commit_id"), json_get_str(review, "commit_id")))
            return true;
    return false;
}

static const char *last_reviewed_commit(const struct pull_diff *diff)
{
    const char *commit = NULL;
    json_each (review, diff->reviews.json)
        if (str_is(json_get_str(review, "user"), diff->user) && json_get(review, "commit_id") &&
            !review_is(review, "PENDING") && !(commit && may_be_answer(diff->reviews.json->first, review)))
            commit = json_get_cstr(review, "commit_id");
    return commit;
}

static struct next read_changes(struct call *call)
{
    struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    diff->since = diff->since ? diff->since : last_reviewed_commit(diff);
    if (!diff->since)
        return call_fail(call, "This user has not reviewed pull request %s. Leave \"since\" out for its whole diff.",
                         arg_cstr(call, "index"));
    diff->window = call_diff_window(call);
    call_diff_commits(call, &(struct commit_diff){diff->since, diff->head, arg(call, param_paths.name),
                                                  &diff_window_sink, diff->window});
    return then(answer_diff);
}

static struct next find_since(struct call *call, struct pull_diff *diff)
{
    if (!forge_endpoint(call->forge, ENDPOINT_REVIEWS))
        return call_fail(call, "\"since\" works only on Gitea and Forgejo. Leave it out for the whole diff.");
    if (arg_is(call, "since", "last_review")) {
        call_read_own_name(call, &diff->user);
        call_read_reviews(call, arg_int(call, "index"), false, &diff->reviews);
    } else {
        call_resolve_ref(call, arg_cstr(call, "since"), &diff->since);
    }
    return then(read_changes);
}

static struct next get_pull_request_diff(struct call *call)
{
    struct pull_diff *diff = CALL_STATE(call, struct pull_diff);
    int64_t index = arg_int(call, "index");
    diff->expected_head = call->cursor.commit ? call->cursor.commit : earlier_diff_head(call, index);
    call_read_diff_head(call, index, &diff->head);
    if (arg(call, "since"))
        return find_since(call, diff);
    if (diff->expected_head)
        read_window(call, diff);
    return then(read_diff_after_head);
}

static const struct param param_diff_since = {"since", .description = "Only changes after this commit, or last_review",
                                              .local = true};

static const struct tool tools[] = {
    {
        .name = "get_pull_request_diff",
        .summary = "Read a pull request's diff. A large one starts with per-file counts: choose paths, or follow next.",
        .keywords = "patch changes since last review",
        .listed = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(DIFF_WINDOW_PARAMS, &param_diff_since, &param_max_bytes),
        .endpoint = ENDPOINT_PULL_DIFF,
        .start = get_pull_request_diff,
    },
};

const struct tool_group tools_pull_diff = TOOL_GROUP("pulls", tools);
