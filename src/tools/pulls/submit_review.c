#include "base/json_write.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "ops/refs.h"
#include "ops/windows.h"
#include "tools/catalog.h"
#include "tools/pulls/anchors.h"

struct review {
    struct response pull, user;
    struct rows drafts;
    const char *head; /* before the diff was read */
    struct anchors *anchors;
    struct buf *body;
};

static void read_pull(struct call *call, struct review *review)
{
    call_fetch(call, &(struct request){ENDPOINT_PULL}, &review->pull);
}

static struct next refuse_moved_head(struct call *call)
{
    return call_fail(call, "The pull request has newer commits, so the comments' lines may have moved. Read its diff "
                           "again. Nothing was posted.");
}

static struct next submit(struct call *call)
{
    const struct review *review = STATE_OF(call, struct review);
    if (!str_is(json_get_str(review->pull.json, "head_sha"), review->head))
        return refuse_moved_head(call);
    if (!arg(call, "commit_id"))
        json_set(call->wire, "commit_id", json_new_str(call->arena, str_of(review->head)));
    struct request request = rest_request(call);
    request.body = buf_str(review->body);
    return rest_send(call, &request);
}

static struct next check_comments(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    json_open(review->body, '{');
    json_open_at(review->body, "comments", '[');
    const char *problems = anchors_finish(review->anchors, review->body);
    if (problems)
        return call_fail(call, "Nothing was posted.%s", problems);
    json_close(review->body, ']');
    json_close(review->body, '}');
    /* A diff does not say which head it is of. */
    read_pull(call, review);
    return then(submit);
}

static struct next read_diff(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    /* The forge would publish the user's draft comments along with this review. An administrator sees others' too. */
    json_each (draft, review->drafts.json)
        if (!review->user.json || str_equal(json_get_str(draft, "user"), json_get_str(review->user.json, "login")))
            return call_fail(
                call, "This user has a pending review here, whose unpublished comments would go out too. Submit or "
                      "discard it on the pull request's page first. Nothing was posted.");
    if (!arg(call, "comments"))
        return then(submit);
    if (arg(call, "commit_id") && !str_is(str_of(review->head), ref_commit(call, "commit_id")))
        return refuse_moved_head(call);
    review->anchors = anchors_new(call->arena, arg(call, "comments"));
    call_fetch(call, &(struct request){ENDPOINT_PULL_DIFF, .sink = &anchors_sink, .context = review->anchors}, NULL);
    return then(check_comments);
}

static struct next check_pull(struct call *call)
{
    struct review *review = STATE_OF(call, struct review);
    /* The forge refuses this only after it has saved the comments as a pending review. */
    if (!arg_is(call, "event", "COMMENT") && !str_is(json_get_str(review->pull.json, "state"), "open"))
        return call_fail(call, "The pull request is closed, and takes only the event COMMENT. Nothing was posted.");
    review->head = json_get_str(review->pull.json, "head_sha").data;
    if (review->drafts.count > 0)
        call_fetch(call, &(struct request){ENDPOINT_SELF, .optional = true}, &review->user);
    return then(read_diff);
}

static bool is_draft(struct call *call, void *context, const struct json *row)
{
    (void)call;
    (void)context;
    return str_is(json_get_str(row, "state"), "PENDING") && json_get_int(row, "comments_count") > 0;
}

static struct next create_review(struct call *call)
{
    struct review *review = CALL_STATE(call, struct review);
    review->body = arena_buf(call->arena);
    read_pull(call, review);
    call_list(call, &(struct listing){{ENDPOINT_REVIEWS}, .filter = {is_draft}}, &review->drafts);
    return then(check_pull);
}

static const struct param param_event = {"event", .choices = WORDS("APPROVED", "REQUEST_CHANGES", "COMMENT"),
                                         .confirm = "state"};
static const struct param param_commit = {"commit_id", .description = "The head reviewed", .prepare = prepare_ref};
static const struct param param_quote = {"quote", PARAM_TEXT};
static const struct param param_new_position = {"new_position", PARAM_INTEGER};
static const struct param param_old_position = {"old_position", PARAM_INTEGER};
static const struct param param_comments = {"comments",
                                            PARAM_OBJECT,
                                            .list = true,
                                            .required = PARAMS(&param_file_path, &param_body),
                                            .optional = PARAMS(&param_quote, &param_new_position, &param_old_position),
                                            .local = true};

static const struct tool tools[] = {
    {
        .name = "create_pull_request_review",
        .summary = "Submit a review. Place each inline comment by a quote from the diff, or by its line number in the "
                   "new or old file.",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_index, &param_event),
        .optional = PARAMS(&param_body, &param_commit, &param_comments),
        .endpoint = ENDPOINT_CREATE_REVIEW,
        .start = create_review,
    },
};

const struct tool_group tools_submit_review = TOOL_GROUP("pulls", tools);
