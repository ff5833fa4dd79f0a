#include <stdlib.h>

#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "tools/catalog.h"
#include "tools/pulls/pulls.h"

static const struct view view_review =
    VIEW({"id", FIELD_ID}, {"user.login", FIELD_BRIEF}, {"team.name", FIELD_BRIEF}, {"state", FIELD_BRIEF},
         {"body", FIELD_BRIEF}, {"comments_count", FIELD_BRIEF}, {"stale", FIELD_BRIEF}, {"dismissed", FIELD_BRIEF},
         {"submitted_at", FIELD_BRIEF | FIELD_TIME}, {"commit_id"}, {"official"}, {"html_url"});

static const struct view view_review_size = VIEW({"id"}, {"comments_count"});

static const struct view view_review_comment =
    VIEW({"id", FIELD_ID}, {"pull_request_review_id", FIELD_BRIEF}, {"user.login", FIELD_BRIEF}, {"path", FIELD_BRIEF},
         {"position", FIELD_BRIEF}, {"original_position", FIELD_BRIEF}, {"body", FIELD_BRIEF},
         {"resolver.login", FIELD_BRIEF}, {"created_at", FIELD_BRIEF}, {"commit_id"}, {"diff_hunk"}, {"updated_at"},
         {"html_url"});

struct gathering {
    struct rows reviews;
    struct rows *comments; /* one for each review that was read */
    size_t count;
};

struct comment_row {
    int64_t id;
    struct str text;
};

static int compare_ids(const void *a, const void *b)
{
    const struct comment_row *left = a, *right = b;
    return (left->id > right->id) - (left->id < right->id);
}

/* The forge gives a review's comments in a different order each time, which would make pages overlap. */
static struct next answer_comments(struct call *call)
{
    const struct gathering *gathering = call->state;
    size_t count = 0;
    for (size_t i = 0; i < gathering->count; i++)
        count += (size_t)gathering->comments[i].count;
    struct comment_row *rows = ARENA_ARRAY(call->arena, struct comment_row, count), *row = rows;
    for (size_t i = 0; i < gathering->count; i++) {
        struct str lines = buf_str(gathering->comments[i].text);
        json_each (comment, rows_json(call, &gathering->comments[i]))
            *row++ = (struct comment_row){json_get_int(comment, "id"), str_cut(&lines, '\n')};
    }
    qsort(rows, count, sizeof(*rows), compare_ids);
    struct buf *sorted = arena_buf(call->arena);
    for (size_t i = 0; i < count; i++)
        buf_join(sorted, "\n", rows[i].text);
    reply_open(call);
    reply_add_page_of(call, buf_str(sorted));
    return reply_close(call);
}

static void read_comments(struct call *call, int64_t review_id)
{
    struct gathering *gathering = call->state;
    struct listing listing = {rest_listing(call).request};
    listing.request.vars = VARS({"review_id", var_int(call, review_id)});
    call_list(call, &listing, &gathering->comments[gathering->count++]);
}

static struct next read_all_comments(struct call *call)
{
    struct gathering *gathering = call->state;
    gathering->comments = ARENA_ARRAY(call->arena, struct rows, (size_t)gathering->reviews.count + 1);
    if (arg(call, "review_id")) {
        read_comments(call, arg_int(call, "review_id"));
        return then(answer_comments);
    }
    json_each (review, rows_json(call, &gathering->reviews))
        if (json_get_int(review, "comments_count") > 0)
            read_comments(call, json_get_int(review, "id"));
    return then(answer_comments);
}

static struct next list_review_comments(struct call *call)
{
    struct gathering *gathering = CALL_STATE(call, struct gathering);
    if (!arg(call, "review_id"))
        call_list(call, &(struct listing){{{HTTP_GET, PULL_ROUTE "/reviews"}, .view = &view_review_size}},
                  &gathering->reviews);
    return then(read_all_comments);
}

static const struct param param_review_id = {"review_id", PARAM_INTEGER, "Only this review's"};

static const struct tool tools[] = {
    {
        .name = "list_pull_request_reviews",
        .summary = "List a pull request's reviews and requests for review, oldest first.",
        .required = PARAMS(&param_index),
        .route = {HTTP_GET, PULL_ROUTE "/reviews"},
        .reply = REPLY_PAGED,
        .view = &view_review,
    },
    {
        .name = "list_review_comments",
        .summary = "List a pull request's inline review comments, oldest first. position is a line of the new file, "
                   "original_position of the old; a resolver means that the thread is resolved.",
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_review_id),
        .route = {HTTP_GET, PULL_ROUTE "/reviews/{review_id}/comments", {.unpaged = true}},
        .reply = REPLY_PAGED,
        .view = &view_review_comment,
        .start = list_review_comments,
    },
};

const struct tool_group tools_reviews = TOOL_GROUP("pulls", tools);
