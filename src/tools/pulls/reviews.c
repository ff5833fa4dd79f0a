/* Lists reviews and their comments, and asks for reviews. */
#include <stdlib.h>

#include "base/json_write.h"
#include "engine/fan_out.h"
#include "engine/flavour.h"
#include "engine/lock.h"
#include "engine/reply.h"
#include "ops/edit.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/placement.h"
#include "ops/pull.h"
#include "tools/catalog.h"
#include "tools/pulls/pending.h"

struct comment {
    const struct json *row;
    struct placement placement;
};

/* The forge serves comments review by review. The reviews say how many each has, so a page reads only its own. */
struct comment_page {
    struct settled_pull pull;
    struct rows reviews;
    int64_t total, skip, take; /* skip counts from the first review that is read */
    struct reviewed {
        const struct json *review;
        struct rows comments;
    } * read;
    size_t read_count;
    struct comment *comments;
    size_t count;
};

static void add_comment(struct buf *out, const struct comment *comment, field_set fields)
{
    const struct placement *placement = &comment->placement;
    json_open(out, '{');
    json_each (member, comment->row) {
        if (!(view_field_named(endpoint_model(ENDPOINT_REVIEW_COMMENTS)->view, member->key) & fields))
            continue;
        if (!words_contain(WORDS("position", "original_position"), member->key.data))
            json_put(out, member->key.data, member);
        else if (placement->state == LINE_CURRENT)
            json_put_int(out, member->key.data, placement->line);
    }
    placement_add_outdated(out, placement);
    if (placement->state != LINE_CURRENT)
        placement_add_code(out, placement);
    json_close(out, '}');
}

static struct next answer_comments(struct call *call)
{
    const struct comment_page *page = STATE_OF(call, struct comment_page);
    struct listing window = rest_listing(call);
    struct rows rows = {.text = arena_buf(call->arena), .count = (int64_t)page->count, .total = page->total};
    struct buf *row = arena_buf(call->arena);
    rows.more = window.skip + window.take < page->total;
    for (size_t i = 0; i < page->count; i++) {
        row->len = 0;
        add_comment(row, &page->comments[i], window.request.fields);
        buf_add(rows.text, buf_str(row));
        buf_add_char(rows.text, '\n');
    }
    reply_open(call);
    reply_add_page(call, &rows);
    return reply_close(call);
}

static int by_id(const void *left, const void *right)
{
    int64_t a = json_get_int(*(const struct json *const *)left, "id");
    int64_t b = json_get_int(*(const struct json *const *)right, "id");
    return (a > b) - (a < b);
}

static struct next place_comments(struct call *call)
{
    struct comment_page *page = STATE_OF(call, struct comment_page);
    page->comments = ARENA_ARRAY(call->arena, struct comment, (size_t)page->take);
    struct placement **placements = ARENA_ARRAY(call->arena, struct placement *, (size_t)page->take);
    for (const struct reviewed *each = page->read; each < page->read + page->read_count; each++) {
        /* The forge gives a review's comments in a different order each time. */
        const struct json **rows = ARENA_ARRAY(call->arena, const struct json *, json_count(each->comments.json) + 1);
        size_t count = 0;
        json_each (row, each->comments.json)
            rows[count++] = row;
        qsort(rows, count, sizeof *rows, by_id);
        for (size_t i = 0; i < count && page->count < (size_t)page->take; i++) {
            if (page->skip-- > 0)
                continue;
            page->comments[page->count] = (struct comment){rows[i], placement_of(call, rows[i], each->review)};
            placements[page->count] = &page->comments[page->count].placement;
            page->count++;
        }
    }
    call_place_comments(call, page->pull.row, placements, page->count);
    return then(answer_comments);
}

static void read_comments(struct call *worker, void *context, size_t index)
{
    struct reviewed *reviewed = &((struct comment_page *)context)->read[index];
    call_list(worker,
              &(struct listing){{ENDPOINT_REVIEW_COMMENTS, VARS({"review_id", json_get_cstr(reviewed->review, "id")})}},
              &reviewed->comments);
}

static struct next read_page(struct call *call)
{
    struct comment_page *page = STATE_OF(call, struct comment_page);
    struct listing window;
    bool is_known = !arg(call, "review_id");
    reply_page_window(call, &window);
    page->take = window.take;
    page->read = ARENA_ARRAY(call->arena, struct reviewed, (size_t)window.take);
    json_each (review, page->reviews.json) {
        if (arg(call, "review_id") && json_get_int(review, "id") != arg_int(call, "review_id"))
            continue;
        int64_t first = page->total, count = MIN(MAX(json_get_int(review, "comments_count"), 0), INT32_MAX);
        page->total += count;
        is_known = true;
        if (count == 0 || page->total <= window.skip || first >= window.skip + window.take)
            continue;
        if (page->read_count == 0)
            page->skip = window.skip - first;
        page->read[page->read_count++].review = review;
    }
    if (!is_known)
        return call_fail(call, "Pull request %s has no review %s.", arg_cstr(call, "index"),
                         arg_cstr(call, "review_id"));
    call_fan_out(call, page->read_count, FAN_OUT_WIDTH, read_comments, page);
    return then(place_comments);
}

static struct next list_review_comments(struct call *call)
{
    struct comment_page *page = CALL_STATE(call, struct comment_page);
    call_read_settled_pull(call, arg_int(call, "index"), &page->pull);
    call_read_reviews(call, arg_int(call, "index"), false, &page->reviews);
    call_learn_flavour(call);
    return then(read_page);
}

struct requests {
    struct response pull;
    struct rows reviews;
};

static struct next answer_requests(struct call *call)
{
    const struct requests *requests = STATE_OF(call, struct requests);
    const char *error = requests->pull.outcome.error ? requests->pull.outcome.error : requests->reviews.outcome.error;
    if (error)
        return call_fail(call, "The forge accepted the change, but it could not be read back: %s", error);
    struct buf *out = reply_open(call);
    pull_apply_reviews(call->arena, requests->pull.json, &requests->reviews);
    rest_add_written(call, ENDPOINT_CREATE_PULL, requests->pull.json);
    for (const char *const *key = WORDS("requested_reviewers", "requested_reviewers_teams"); *key; key++)
        json_put(out, *key, json_get(requests->pull.json, *key));
    return reply_close(call);
}

static struct next read_requests(struct call *call)
{
    struct requests *requests = CALL_STATE(call, struct requests);
    call_fetch(call, &(struct request){ENDPOINT_PULL, .optional = true}, &requests->pull);
    call_read_reviews(call, arg_int(call, "index"), true, &requests->reviews);
    return then(answer_requests);
}

static struct next send_requests(struct call *call)
{
    call_fetch(call, &(struct request){call->tool->endpoint, .with_args = true}, NULL);
    return then(read_requests);
}

static struct next change_requests(struct call *call)
{
    if (!edit_has_change(call))
        return done();
    call_lock_in_repository(call, "review", arg_cstr(call, "index"));
    return then(send_requests);
}

struct discarding {
    const char *user;
    struct rows reviews;
    const struct json *pending;
};

static struct next answer_discarded(struct call *call)
{
    const struct json *pending = STATE_OF(call, struct discarding)->pending;
    struct buf *out = reply_open(call);
    json_put_bool(out, "discarded", pending != NULL);
    json_put(out, "comments_count", json_get(pending, "comments_count"));
    json_put_cstr(out, "note", pending ? NULL : "This user has no pending review here.");
    return reply_close(call);
}

static struct next delete_pending(struct call *call)
{
    struct discarding *discarding = STATE_OF(call, struct discarding);
    discarding->pending = pending_review_of(&discarding->reviews, discarding->user);
    if (discarding->pending)
        call_fetch(
            call,
            &(struct request){ENDPOINT_DELETE_REVIEW, VARS({"review_id", json_get_cstr(discarding->pending, "id")})},
            NULL);
    return then(answer_discarded);
}

/* An administrator can see and delete the pending reviews of others, so the user must be known. */
static struct next find_pending(struct call *call)
{
    struct discarding *discarding = CALL_STATE(call, struct discarding);
    call_read_own_name(call, &discarding->user);
    call_read_reviews(call, arg_int(call, "index"), false, &discarding->reviews);
    return then(delete_pending);
}

static struct next discard_pending_review(struct call *call)
{
    call_lock_in_repository(call, "review", arg_cstr(call, "index"));
    return then(find_pending);
}

static const struct param param_review_id = {"review_id", PARAM_INTEGER, "Only this review's"};
static const struct param param_reviewers = {"reviewers", .list = true, .check = check_user_name,
                                             .confirm = "requested_reviewers"};
static const struct param param_team_reviewers = {"team_reviewers", .description = "Teams of the owning organisation",
                                                  .list = true, .confirm = "requested_reviewers_teams"};
static const struct param param_removed_reviewers = {"reviewers", .list = true, .check = check_user_name};
static const struct param param_removed_teams = {"team_reviewers", .list = true};

static const struct tool tools[] = {
    {
        .name = "list_pull_request_reviews",
        .summary = "List a pull request's reviews and requests for review, oldest first.",
        .keywords = "approvals approved verdicts reviewed",
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_REVIEWS,
    },
    {
        .name = "list_review_comments",
        .summary =
            "List a pull request's inline review comments, review by review. position is the present line of the "
            "new file, original_position of the old; a resolver means that the thread is resolved.",
        .keywords = "inline line threads unresolved feedback code pull",
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_review_id),
        .endpoint = ENDPOINT_REVIEW_COMMENTS,
        .start = list_review_comments,
    },
    {
        .name = "request_pull_request_reviewers",
        .summary = "Request users or teams as reviewers of a pull request.",
        .keywords = "ask assign review",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_reviewers, &param_team_reviewers),
        .endpoint = ENDPOINT_REQUEST_REVIEWERS,
        .start = change_requests,
    },
    {
        .name = "remove_pull_request_reviewers",
        .summary = "Stop asking users or teams for their review. The reply lists those that remain.",
        .keywords = "unrequest cancel unassign review",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_removed_reviewers, &param_removed_teams),
        .endpoint = ENDPOINT_REMOVE_REVIEWERS,
        .start = change_requests,
    },
    {
        .name = "discard_pending_review",
        .summary = "Delete your own unsubmitted review of a pull request, with its draft comments.",
        .keywords = "draft unsubmitted abandon unfinished",
        .effect = EFFECT_DESTRUCTIVE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_DELETE_REVIEW,
        .start = discard_pending_review,
    },
};

const struct tool_group tools_reviews = TOOL_GROUP("pulls", tools);
