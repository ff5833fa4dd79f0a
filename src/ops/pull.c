#include "ops/pull.h"

#include <inttypes.h>

#include "ops/rows.h"

enum { MAX_SETTLING_READS = 10, SETTLING_MS = 300 };

void call_read_pull(struct call *call, int64_t index, struct response *pull)
{
    call_fetch(call, &(struct request){ENDPOINT_PULL, VARS({"index", var_int(call, index)})}, pull);
}

static struct buf *head_memory(const struct call *call, int64_t index)
{
    return &call->forge->pull_heads[(size_t)index % COUNT_OF(call->forge->pull_heads)];
}

static const char *head_memory_key(const struct call *call, int64_t index)
{
    return arena_printf(call->arena, "%s#%" PRId64 " ", call_repository(call), index);
}

const char *earlier_diff_head(const struct call *call, int64_t index)
{
    struct str entry = buf_str(head_memory(call, index));
    return str_take_prefix(&entry, head_memory_key(call, index)) ? arena_cstr(call->arena, entry) : NULL;
}

struct head_reading {
    int64_t index;
    const char **sha;
    struct response response;
};

static struct next remember_head(struct call *call, const char *sha)
{
    const struct head_reading *head = STATE_OF(call, struct head_reading);
    if (!sha)
        return done();
    struct buf *memory = head_memory(call, head->index);
    memory->len = 0;
    buf_printf(memory, "%s%s", head_memory_key(call, head->index), sha);
    *head->sha = sha;
    return done();
}

static struct next take_pull_ref(struct call *call)
{
    const struct response *commit = &STATE_OF(call, struct head_reading)->response;
    return commit->outcome.retryable ? call_fail_with(call, &commit->outcome)
                                     : remember_head(call, json_get_cstr(commit->json, "sha"));
}

/* Leaves `sha` as it is for a pull request without a ref of its own, as a migrated one may be. */
static struct next read_pull_ref(struct call *call)
{
    struct head_reading *head = STATE_OF(call, struct head_reading);
    if (forge_endpoint(call->forge, ENDPOINT_PULL_HEAD))
        call_fetch(call,
                   &(struct request){ENDPOINT_PULL_HEAD, VARS({"index", var_int(call, head->index)}), .optional = true,
                                     .tolerate = HTTP_STATUS_NOT_FOUND},
                   &head->response);
    return then(take_pull_ref);
}

static void call_read_pull_ref(struct call *call, int64_t index, const char **sha)
{
    call_spawn(call, read_pull_ref, ARENA_MAKE(call->arena, struct head_reading, index, sha), NULL);
}

void call_read_pull_head(struct call *call, const struct json *pull, const char **sha)
{
    *sha = json_get_cstr(pull, "head_sha");
    if (str_is(json_get_str(pull, "state"), "closed"))
        call_read_pull_ref(call, json_get_int(pull, "number"), sha);
}

static struct next take_row_head(struct call *call)
{
    return remember_head(call, json_get_cstr(STATE_OF(call, struct head_reading)->response.json, "head_sha"));
}

static struct next fall_back_on_row(struct call *call)
{
    struct head_reading *head = STATE_OF(call, struct head_reading);
    if (*head->sha)
        return done();
    call_read_pull(call, head->index, &head->response);
    return then(take_row_head);
}

static struct next read_diff_head(struct call *call)
{
    const struct head_reading *head = STATE_OF(call, struct head_reading);
    call_read_pull_ref(call, head->index, head->sha);
    return then(fall_back_on_row);
}

void call_read_diff_head(struct call *call, int64_t index, const char **sha)
{
    *sha = NULL;
    call_spawn(call, read_diff_head, ARENA_MAKE(call->arena, struct head_reading, index, sha), NULL);
}

struct settling {
    int64_t index;
    struct settled_pull *pull;
    struct response response;
    const char *ref;
    int reads;
};

static struct next read_row_and_ref(struct call *call);

static struct next compare_heads(struct call *call)
{
    struct settling *settling = STATE_OF(call, struct settling);
    struct json *row = settling->pull->row = settling->response.json;
    if (settling->ref && str_is(json_get_str(row, "state"), "closed"))
        pull_row_set_head(call->arena, row, settling->ref);
    settling->pull->diff_lags = settling->ref && !str_is(json_get_str(row, "head_sha"), settling->ref);
    if (!settling->pull->diff_lags || ++settling->reads == MAX_SETTLING_READS)
        return done();
    call_sleep(call, SETTLING_MS);
    return then(read_row_and_ref);
}

static struct next read_row_and_ref(struct call *call)
{
    struct settling *settling = STATE_OF(call, struct settling);
    call_read_pull(call, settling->index, &settling->response);
    call_read_pull_ref(call, settling->index, &settling->ref);
    return then(compare_heads);
}

void call_read_settled_pull(struct call *call, int64_t index, struct settled_pull *pull)
{
    call_spawn(call, read_row_and_ref, ARENA_MAKE(call->arena, struct settling, index, pull), NULL);
}

void call_read_reviews(struct call *call, int64_t index, bool optional, struct rows *reviews)
{
    *reviews = (struct rows){0};
    if (forge_endpoint(call->forge, ENDPOINT_REVIEWS))
        call_list(call,
                  &(struct listing){{ENDPOINT_REVIEWS, VARS({"index", var_int(call, index)}), .optional = optional}},
                  reviews);
}

bool review_is_open_request(const struct json *review)
{
    if (!str_is(json_get_str(review, "state"), "REQUEST_REVIEW"))
        return false;
    for (const struct json *other = review->next; other && json_get(review, "user"); other = other->next)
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
        if (json_get(review, "user") && review_is_open_request(review))
            json_append(requested, json_copy(arena, json_get(review, "user")));
        if (!str_is(json_get_str(review, "state"), "PENDING"))
            comments += json_get_int(review, "comments_count");
    }
    json_remove(pull, "requested_reviewers");
    json_remove(pull, "review_comments");
    if (requested->count > 0)
        json_set(pull, "requested_reviewers", requested);
    if (comments > 0)
        json_set(pull, "review_comments", json_new_int(arena, comments));
}

void pull_show_agit(struct arena *arena, struct json *pull)
{
    if (json_get(pull, "head") || !json_get(pull, "head_ref"))
        return;
    row_set(arena, pull, "head", json_get_cstr(pull, "head_ref"));
    row_set_flag(arena, pull, "agit", true);
}
