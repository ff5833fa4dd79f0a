#include <stdlib.h>

#include "engine/fan_out.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "tools/catalog.h"

struct gathering {
    struct rows reviews;
    const char **ids; /* of the reviews whose comments are read */
    struct rows *comments;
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
    const struct gathering *gathering = STATE_OF(call, struct gathering);
    size_t count = 0;
    for (size_t i = 0; i < gathering->count; i++)
        count += (size_t)gathering->comments[i].count;
    struct comment_row *rows = ARENA_ARRAY(call->arena, struct comment_row, count), *row = rows;
    for (size_t i = 0; i < gathering->count; i++) {
        struct str lines = buf_str(gathering->comments[i].text);
        json_each (comment, gathering->comments[i].json)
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

static void read_comments(struct call *worker, void *context, size_t index)
{
    struct gathering *gathering = context;
    struct listing listing = {rest_listing(worker).request};
    listing.request.vars = VARS({"review_id", gathering->ids[index]});
    call_list(worker, &listing, &gathering->comments[index]);
}

static struct next read_all_comments(struct call *call)
{
    struct gathering *gathering = STATE_OF(call, struct gathering);
    gathering->comments = ARENA_ARRAY(call->arena, struct rows, (size_t)gathering->reviews.count + 1);
    gathering->ids = ARENA_ARRAY(call->arena, const char *, (size_t)gathering->reviews.count + 1);
    if (arg(call, "review_id"))
        gathering->ids[gathering->count++] = arg_cstr(call, "review_id");
    json_each (review, gathering->reviews.json)
        if (json_get_int(review, "comments_count") > 0)
            gathering->ids[gathering->count++] = json_get_cstr(review, "id");
    call_fan_out(call, gathering->count, FAN_OUT_WIDTH, read_comments, gathering);
    return then(answer_comments);
}

static struct next list_review_comments(struct call *call)
{
    struct gathering *gathering = CALL_STATE(call, struct gathering);
    if (!arg(call, "review_id"))
        call_list(call,
                  &(struct listing){
                      {ENDPOINT_REVIEWS, .fields = fields_named(ENDPOINT_REVIEWS, WORDS("id", "comments_count"))}},
                  &gathering->reviews);
    return then(read_all_comments);
}

static const struct param param_review_id = {"review_id", PARAM_INTEGER, "Only this review's"};

static const struct tool tools[] = {
    {
        .name = "list_pull_request_reviews",
        .summary = "List a pull request's reviews and requests for review, oldest first.",
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_REVIEWS,
    },
    {
        .name = "list_review_comments",
        .summary = "List a pull request's inline review comments, oldest first. position is a line of the new file, "
                   "original_position of the old; a resolver means that the thread is resolved.",
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_review_id),
        .endpoint = ENDPOINT_REVIEW_COMMENTS,
        .start = list_review_comments,
    },
};

const struct tool_group tools_reviews = TOOL_GROUP("pulls", tools);
