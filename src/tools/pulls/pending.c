#include "tools/pulls/pending.h"

#include "ops/users.h"

struct pending_check {
    const struct rows *reviews;
    const char *user;
};

static bool is_pending(const struct json *review)
{
    return str_is(json_get_str(review, "state"), "PENDING");
}

const struct json *pending_review_of(const struct rows *reviews, const char *user)
{
    json_each (review, reviews->json)
        if (is_pending(review) && str_is(json_get_str(review, "user"), user))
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
        has_any |= is_pending(review) && json_get_int(review, "comments_count") > 0;
    if (has_any)
        call_spawn(call, ask_who, ARENA_MAKE(call->arena, struct pending_check, reviews), NULL);
}
