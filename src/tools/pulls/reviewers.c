/* Asks for reviews, and takes such requests back. */
#include "base/json_write.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "ops/reviews.h"
#include "ops/users.h"
#include "tools/catalog.h"
#include "tools/pulls/pending.h"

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

static struct next change_requests(struct call *call)
{
    call_fetch(call, &(struct request){call->tool->endpoint, .with_args = true}, NULL);
    return then(read_requests);
}

static const struct param param_reviewers = {"reviewers", .list = true, .check = check_user_name, .prepare = prepare_me,
                                             .confirm = "requested_reviewers"};
static const struct param param_team_reviewers = {"team_reviewers", .description = "Teams of the owning organisation",
                                                  .list = true, .confirm = "requested_reviewers_teams"};
static const struct param param_removed_reviewers = {"reviewers", .list = true, .check = check_user_name,
                                                     .prepare = prepare_me};
static const struct param param_removed_teams = {"team_reviewers", .list = true};

static const struct tool tools[] = {
    {
        .name = "request_pull_request_reviewers",
        .summary = "Request users or teams as reviewers of a pull request.",
        .keywords = "ask assign review",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_reviewers, &param_team_reviewers),
        .endpoint = ENDPOINT_REQUEST_REVIEWERS,
        .is_edit = true,
        .lock = &reviews_lock,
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
        .is_edit = true,
        .lock = &reviews_lock,
        .start = change_requests,
    },
};

const struct tool_group tools_reviewers = TOOL_GROUP("pulls", tools);
