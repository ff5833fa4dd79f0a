#include "tools/pulls/pending.h"

#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/params.h"
#include "ops/reviews.h"
#include "ops/users.h"
#include "tools/catalog.h"

struct pending_check {
    const struct rows *reviews;
    const char *user;
};

const struct tool_lock reviews_lock = {"review", "index"};

/* An administrator's list also has the unsubmitted reviews of others. */
static const struct json *pending_review_of(const struct rows *reviews, const char *user)
{
    json_each (review, reviews->json)
        if (review_is(review, "PENDING") && str_is(json_get_str(review, "user"), user))
            return review;
    return NULL;
}

static struct next judge_pending(struct call *call)
{
    const struct pending_check *check = STATE_OF(call, struct pending_check);
    if (json_get_int(pending_review_of(check->reviews, check->user), "comments_count") == 0)
        return done();
    return call_fail(call,
                     "This user has a pending review here, whose unpublished comments would go out too. Submit it "
                     "on the pull request's page, or use discard_pending_review. Nothing was posted.");
}

static struct next ask_who(struct call *call)
{
    call_read_own_name(call, &STATE_OF(call, struct pending_check)->user);
    return then(judge_pending);
}

void call_refuse_pending_comments(struct call *call, const struct rows *reviews)
{
    bool has_any = false;
    json_each (review, reviews->json)
        has_any |= review_is(review, "PENDING") && json_get_int(review, "comments_count") > 0;
    if (has_any)
        call_spawn(call, ask_who, ARENA_MAKE(call->arena, struct pending_check, reviews), NULL);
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

static struct next discard_pending_review(struct call *call)
{
    struct discarding *discarding = CALL_STATE(call, struct discarding);
    call_read_own_name(call, &discarding->user);
    call_read_reviews(call, arg_int(call, "index"), false, &discarding->reviews);
    return then(delete_pending);
}

static const struct tool tools[] = {
    {
        .name = "discard_pending_review",
        .summary = "Delete your own unsubmitted review of a pull request, with its draft comments.",
        .keywords = "draft unsubmitted abandon unfinished",
        .effect = EFFECT_DESTRUCTIVE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_DELETE_REVIEW,
        .lock = &reviews_lock,
        .start = discard_pending_review,
    },
};

const struct tool_group tools_pending_review = TOOL_GROUP("pulls", tools);
