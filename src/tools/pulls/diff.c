/* A merge is pinned to the head that a diff's reply names, so that head must never be newer than the diff. The forge
 * does not say which commit a diff is of, and of two requests side by side either may be served first. So a diff that
 * was read beside the head is kept only if that commit is known to have been the head before the diff was asked for:
 * an earlier call saw it, or the forge has a record of its push that is old enough.
 *
 *  read the head and the pushes --+--> it was the head before -----------------+--> answer
 *  read the diff -----------------+--> it may be newer: read the diff again ---+
 *
 * The pull request's updated_at would not do, since it changes only some time after the head has. */
#include "base/json_write.h"
#include "base/timestamp.h"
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

/* Times are cut to seconds, and a reply's Date may come from a proxy whose clock differs a little from the forge's. */
enum { CLOCK_MARGIN_SECONDS = 5 };
#define LONG_AGO INT64_MIN
#define UNKNOWN_TIME INT64_MAX

struct pull_diff {
    const char *earlier_head, *head;
    struct response pushes;
    struct diff_window *window;
    struct outcome outcome; /* of reading the diff; a failure to read the head has the better message */
    uint64_t asked_ms;
    /* By the forge's clock: the diff was asked for no sooner than the first, and the head was there by the second. */
    int64_t asked_at, head_at;

    const char *since;
    const char *user;
    struct rows reviews;
};

static struct next answer_diff(struct call *call)
{
    const struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    if (diff->outcome.error)
        return call_fail_with(call, &diff->outcome);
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

static bool note_date(void *context, const struct http_response *response)
{
    struct pull_diff *diff = context;
    int64_t date = http_header_time(&response->headers, "date");
    if (date >= 0)
        diff->asked_at = date - (int64_t)(loop_now() - diff->asked_ms) / 1000 - CLOCK_MARGIN_SECONDS;
    return true;
}

static bool is_head_older(const struct pull_diff *diff)
{
    return diff->head_at < diff->asked_at;
}

/* A diff that will have to be read again is not read to its end. */
static bool feed_window(void *context, struct str bytes)
{
    const struct pull_diff *diff = context;
    return is_head_older(diff) && diff_window_feed(diff->window, bytes);
}

static void read_window(struct call *call, struct pull_diff *diff)
{
    static const struct sink sink = {note_date, feed_window};
    diff->window = call_diff_window(call);
    diff->asked_ms = loop_now();
    diff->head_at = LONG_AGO;
    call_read_pull_diff(call_optional(call, &diff->outcome), arg_int(call, "index"), &sink, diff);
}

static struct next read_again_if_unsure(struct call *call)
{
    struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    if (!diff->outcome.error && (!diff->window || !is_head_older(diff)))
        read_window(call, diff);
    return then(answer_diff);
}

/* A later page needs no such time: it fails unless the head is still the one in its cursor. */
static struct next date_head(struct call *call)
{
    struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    const struct json *push = diff->pushes.json ? diff->pushes.json->last : NULL;
    if (call->cursor.commit || str_is(str_of(diff->earlier_head), diff->head))
        return done();
    if (!str_is(json_get_str(push, "sha"), diff->head) ||
        !timestamp_parse(json_get_str(push, "created_at"), &diff->head_at))
        diff->head_at = UNKNOWN_TIME;
    return done();
}

/* Only the first page of events is read. They take the token's scope read:issue, without which there are none. */
static struct next read_head_and_pushes(struct call *call)
{
    struct pull_diff *diff = STATE_OF(call, struct pull_diff);
    call_read_diff_head(call, arg_int(call, "index"), &diff->head);
    if (!call->cursor.commit && forge_endpoint(call->forge, ENDPOINT_PULL_PUSHES))
        call_fetch(call,
                   &(struct request){ENDPOINT_PULL_PUSHES, .page = 1, .page_size = call->forge->page_cap,
                                     .optional = true, .tolerate = HTTP_STATUS_FORBIDDEN},
                   &diff->pushes);
    return then(date_head);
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
    call_read_diff_head(call, arg_int(call, "index"), &diff->head);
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
    if (arg(call, "since"))
        return find_since(call, diff);
    diff->earlier_head = earlier_diff_head(call, arg_int(call, "index"));
    call_spawn(call, read_head_and_pushes, diff, NULL);
    if (call->cursor.commit || diff->earlier_head || forge_endpoint(call->forge, ENDPOINT_PULL_PUSHES))
        read_window(call, diff);
    return then(read_again_if_unsure);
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
