#include "ops/reviews.h"

void call_read_reviews(struct call *call, int64_t index, bool optional, struct rows *reviews)
{
    *reviews = (struct rows){0};
    if (forge_endpoint(call->forge, ENDPOINT_REVIEWS))
        call_list(call,
                  &(struct listing){{ENDPOINT_REVIEWS, VARS({"index", var_int(call, index)}), .optional = optional}},
                  reviews);
}

bool review_is(const struct json *review, const char *state)
{
    return str_is(json_get_str(review, "state"), state);
}

/* A user's request stays in the list after it is answered. A mere comment is no answer. */
static bool is_open_request(const struct json *review)
{
    if (!review_is(review, "REQUEST_REVIEW") || !json_get(review, "user"))
        return false;
    for (const struct json *other = review->next; other; other = other->next)
        if (str_equal(json_get_str(other, "user"), json_get_str(review, "user")) &&
            json_get_int(other, "id") > json_get_int(review, "id") &&
            words_contain(WORDS("APPROVED", "REQUEST_CHANGES", "REQUEST_REVIEW"), json_get_str(other, "state").data))
            return false;
    return true;
}

void pull_apply_reviews(struct arena *arena, struct json *pull, const struct rows *reviews)
{
    if (!reviews->json && !reviews->outcome.error)
        return;
    struct json *requested = json_new(arena, JSON_ARRAY);
    int64_t comments = 0;
    json_each (review, reviews->json) {
        if (is_open_request(review))
            json_append(requested, json_copy(arena, json_get(review, "user")));
        if (!review_is(review, "PENDING"))
            comments += json_get_int(review, "comments_count");
    }
    json_remove(pull, "requested_reviewers");
    json_remove(pull, "review_comments");
    if (requested->count > 0)
        json_set(pull, "requested_reviewers", requested);
    if (comments > 0)
        json_set(pull, "review_comments", json_new_int(arena, comments));
}
