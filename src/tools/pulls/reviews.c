/* Lists reviews and their comments. */
#include <stdlib.h>

#include "base/json_write.h"
#include "engine/fan_out.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "ops/placement.h"
#include "ops/pull.h"
#include "ops/reviews.h"
#include "tools/catalog.h"

struct comment {
    const struct json *row;
    struct placement placement;
    bool is_pending; /* its review has not been submitted, so that others do not see it */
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
    json_put_flag(out, "pending", comment->is_pending);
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
    rows.more = window.skip + window.take < page->total;
    for (size_t i = 0; i < page->count; i++) {
        add_comment(rows.text, &page->comments[i], window.request.fields);
        buf_add_char(rows.text, '\n');
    }
    reply_open(call);
    return reply_page(call, &rows);
}

static int by_id(const void *left, const void *right)
{
    const struct json *a = *(const struct json *const *)left, *b = *(const struct json *const *)right;
    return COMPARE(json_get_int(a, "id"), json_get_int(b, "id"));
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
            page->comments[page->count] = (struct comment){rows[i], placement_of(call, rows[i], each->review),
                                                           review_is(each->review, "PENDING")};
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

static const struct param param_review_id = {"review_id", PARAM_INTEGER, "Only this review's"};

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
};

const struct tool_group tools_reviews = TOOL_GROUP("pulls", tools);
