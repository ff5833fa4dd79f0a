/*  lock --> read the pull request and its reviews --> find the comments' lines in the diff --> read the head again
 *       --> submit --> on Forgejo 13 and later, read the comments back, and move any that is on another's line */
#include "base/json_write.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "forge/quirks.h"
#include "ops/params.h"
#include "ops/placement.h"
#include "ops/pull.h"
#include "ops/pull_diff.h"
#include "ops/refs.h"
#include "ops/reviews.h"
#include "ops/windows.h"
#include "tools/catalog.h"
#include "tools/pulls/anchors.h"
#include "tools/pulls/pending.h"

struct review {
    struct settled_pull pull;
    struct response afterwards, submitted;
    struct rows reviews, posted;
    const char *head; /* before the diff was read */
    struct anchors *anchors;
    struct json *comments; /* as they are sent */

    const struct json *checking; /* the comment that is next to be checked */
    int64_t checked_id, moved;
    struct outcome repair;
};

static struct next answer_review(struct call *call)
{
    const struct review *review = STATE_OF(call, struct review);
    struct buf *out = reply_open(call);
    rest_add_written(call, ENDPOINT_CREATE_REVIEW, review->submitted.json);
    if (review->repair.error)
        json_put_cstr(out, "warning",
                      arena_printf(call->arena,
                                   "The review is posted, but a comment may be on another's line; see "
                                   "list_review_comments. Checking that failed: %s",
                                   review->repair.error));
    if (review->moved > 0)
        json_put_int(out, "comments_posted_separately", review->moved);
    return reply_close(call);
}

static struct next check_next_comment(struct call *call);

static struct next delete_misplaced(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    review->moved++;
    call_fetch(call,
               &(struct request){ENDPOINT_DELETE_REVIEW_COMMENT,
                                 VARS({"review_id", json_get_cstr(review->submitted.json, "id")},
                                      {"id", var_int(call, review->checked_id)})},
               NULL);
    return then(check_next_comment);
}

/* The forge numbers the comments in the order in which they were sent, which pairs each with its stored row. One that
 * is on the wrong line is posted again in a review of its own, where it cannot collide with another. */
static struct next check_next_comment(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    const struct json *sent = review->checking, *stored = NULL;
    json_each (row, review->posted.json)
        if (json_get_int(row, "id") > review->checked_id &&
            (!stored || json_get_int(row, "id") < json_get_int(stored, "id")))
            stored = row;
    if (!sent || !stored)
        return done();
    review->checking = sent->next;
    review->checked_id = json_get_int(stored, "id");
    int64_t line = json_get_int(sent, "new_position");
    if (line == 0 || placement_of(call, stored, NULL).written_line == line || !json_get(stored, "diff_hunk"))
        return then(check_next_comment);
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put_cstr(body, "event", "COMMENT");
    json_put_cstr(body, "commit_id", review->head);
    json_open_at(body, "comments", '[');
    json_add(body, sent);
    json_close(body, ']');
    json_close(body, '}');
    call_fetch(call, &(struct request){ENDPOINT_CREATE_REVIEW, .body = buf_str(body)}, NULL);
    return then(delete_misplaced);
}

static struct next compare_counts(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    if (json_count(review->posted.json) != review->comments->count)
        return call_fail(call, "the review has other comments than were sent.");
    review->checking = review->comments->first;
    return then(check_next_comment);
}

static struct next read_comments_back(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    call_list(
        call,
        &(struct listing){{ENDPOINT_REVIEW_COMMENTS, VARS({"review_id", json_get_cstr(review->submitted.json, "id")})}},
        &review->posted);
    return then(compare_counts);
}

static bool share_a_file(const struct json *comments)
{
    json_each (comment, comments)
        for (const struct json *later = comment->next; later; later = later->next)
            if (str_equal(json_get_str(comment, "path"), json_get_str(later, "path")))
                return true;
    return false;
}

static struct next check_lines(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    if (share_a_file(review->comments) && forge_has_quirk(call->forge, QUIRK_BLAMED_COMMENT_LINES))
        call_spawn(call, read_comments_back, review, &review->repair);
    return then(answer_review);
}

static struct next refuse_moved_head(struct call *call)
{
    return call_fail(call, "The pull request has newer commits, so the comments' lines may have moved. Read its diff "
                           "again. Nothing was posted.");
}

static struct next submit(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    bool is_open = str_is(json_get_str(review->afterwards.json, "state"), "open");
    if (is_open && !str_is(json_get_str(review->afterwards.json, "head_sha"), review->head))
        return refuse_moved_head(call);
    if (!arg(call, "commit_id"))
        row_set(call->arena, call->wire, "commit_id", review->head);
    struct request request = rest_request(call);
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put(body, "comments", review->comments);
    json_close(body, '}');
    request.body = buf_str(body);
    call_fetch(call, &request, &review->submitted);
    return then(check_lines);
}

static struct next check_comments(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    review->comments = json_new(call->arena, JSON_ARRAY);
    bool may_collide =
        json_count(arg(call, "comments")) > 1 && forge_has_quirk(call->forge, QUIRK_BLAMED_COMMENT_LINES);
    const char *problems = anchors_finish(review->anchors, may_collide, review->comments);
    if (problems)
        return call_fail(call, "Nothing was posted.%s", problems);
    /* A diff does not say which head it is of. */
    call_read_pull(call, arg_int(call, "index"), &review->afterwards);
    return then(submit);
}

static struct next check_pull(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    /* The forge refuses this only after it has saved the comments as a pending review. */
    if (!arg_is(call, "event", "COMMENT") && !str_is(json_get_str(review->pull.row, "state"), "open"))
        return call_fail(call, "The pull request is closed, and takes only the event COMMENT. Nothing was posted.");
    review->head = json_get_str(review->pull.row, "head_sha").data;
    if (arg(call, "comments") && review->pull.diff_lag)
        return call_fail(call, "%s Nothing was posted.", review->pull.diff_lag);
    if (arg(call, "comments") && arg(call, "commit_id") && !str_is(str_of(review->head), ref_commit(call, "commit_id")))
        return refuse_moved_head(call);
    call_refuse_pending_comments(call, &review->reviews);
    if (!arg(call, "comments"))
        return then(submit);
    review->anchors = anchors_new(call->arena, arg(call, "comments"));
    call_read_pull_diff(call, arg_int(call, "index"), &anchors_sink, review->anchors);
    return then(check_comments);
}

static struct next create_review(struct call *call)
{
    struct review *review = CALL_STATE(call, struct review);
    call_read_settled_pull(call, arg_int(call, "index"), &review->pull);
    call_read_reviews(call, arg_int(call, "index"), false, &review->reviews);
    if (json_count(arg(call, "comments")) > 1)
        call_learn_flavour(call);
    return then(check_pull);
}

static const struct param param_event = {"event", .choices = WORDS("APPROVED", "REQUEST_CHANGES", "COMMENT"),
                                         .confirm = "state"};
static const struct param param_commit = {"commit_id", .description = "The head reviewed", .prepare = prepare_ref};
static const struct param param_quote = {"quote", PARAM_TEXT};
static const struct param param_suggestion = {"suggestion", PARAM_TEXT, "Replaces the line"};
static const struct param param_new_position = {"new_position", PARAM_INTEGER};
static const struct param param_old_position = {"old_position", PARAM_INTEGER};
static const struct param param_comments = {
    "comments",
    PARAM_OBJECT,
    .list = true,
    .required = PARAMS(&param_file_path),
    .optional = PARAMS(&param_body, &param_suggestion, &param_quote, &param_new_position, &param_old_position),
    .local = true};

static const struct tool tools[] = {
    {
        .name = "create_pull_request_review",
        .summary = "Submit a review. Place each inline comment by a quote from the diff, or by its line number in the "
                   "new or old file.",
        .keywords = "approve reject changes inline suggestion submit lgtm comment",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_index, &param_event),
        .optional = PARAMS(&param_body, &param_commit, &param_comments),
        .endpoint = ENDPOINT_CREATE_REVIEW,
        .lock = &reviews_lock,
        .start = create_review,
    },
};

const struct tool_group tools_submit_review = TOOL_GROUP("pulls", tools);
