/*  read --> (wait for the checks --> read again) --> lock the base --> merge --> read back --+--> answer
 *                                                                       ^                    +--> say what blocks it
 *                                                                       +-- still checking --+                      */
#include "base/json_write.h"
#include "engine/lock.h"
#include "engine/reply.h"
#include "ops/access.h"
#include "ops/ci_wait.h"
#include "ops/merge_state.h"
#include "ops/params.h"
#include "ops/refs.h"
#include "ops/waiting.h"
#include "tools/catalog.h"

/* "Try again later" stands both for a conflict check that is running and for a conflict that it found. */
enum { MAX_ATTEMPTS = 6, RETRY_MS = 1000 };

struct merge {
    struct response pull, result;
    const char *style;
    int attempts;
    bool deletes_branch;
    struct ci_wait wait;
    struct str awaited_base; /* when the wait began */
    struct merge_state state;
};

static struct next send_merge(struct call *call);

static bool head_is_pinned(const struct call *call, const struct json *pull)
{
    return str_equal(json_get_str(pull, "head_sha"), arg_str(call, "head_commit_id"));
}

static struct next refuse_moved_head(struct call *call)
{
    return call_fail(
        call,
        "Not merged: the head of pull request %s is not %s. Review its present commits with get_pull_request_context, "
        "then merge with the head_sha that it gives.",
        arg_cstr(call, "index"), arg_cstr(call, "head_commit_id"));
}

static struct next name_blockers(struct call *call)
{
    struct merge *merge = STATE_OF(call, struct merge);
    const struct outcome *outcome = &merge->result.outcome;
    struct buf *blockers = arena_buf(call->arena);
    for (size_t i = 0; i < merge->state.blocker_count; i++)
        buf_printf(blockers, "%s%s (%s)", i > 0 ? ", " : "", merge->state.blockers[i].kind,
                   merge->state.blockers[i].detail);
    if (outcome->retryable)
        return blockers->len > 0 ? call_fail(call, "Not merged. It is blocked by: %s.", buf_cstr(blockers))
                                 : call_fail_with(call, outcome);
    return call_fail(call, "Not merged: %s%s%s", outcome->error, blockers->len > 0 ? " It is blocked by: " : "",
                     buf_cstr(blockers));
}

static struct next explain_refusal(struct call *call)
{
    struct merge *merge = STATE_OF(call, struct merge);
    const struct outcome *outcome = &merge->result.outcome;
    if (!head_is_pinned(call, merge->pull.json))
        return refuse_moved_head(call);
    if (!outcome->error)
        return call_fail(call, "The forge accepted the merge, but the pull request is not merged. Read it again "
                               "before retrying.");
    if (outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR && strcmp(merge->style, "fast-forward-only") == 0)
        return call_fail(call, "Not merged: the forge failed, as it does when the branches have diverged and cannot "
                               "be fast-forwarded. Choose another style.");
    bool unsettled = outcome->status == HTTP_STATUS_METHOD_NOT_ALLOWED && outcome->cause == CAUSE_MERGE_LATER;
    if (unsettled && merge->attempts < MAX_ATTEMPTS) {
        call_sleep(call, RETRY_MS);
        return then(send_merge);
    }
    if (unsettled)
        return call_fail(call, "Not merged: the pull request conflicts with its base branch, or the forge is still "
                               "checking it. Resolve any conflicts, then try again.");
    /* The forge names only the first reason, and answers 500 for an open dependency. */
    if (outcome->status == HTTP_STATUS_METHOD_NOT_ALLOWED || outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR) {
        call_read_merge_state(call, merge->pull.json, false, &merge->state);
        return then(name_blockers);
    }
    /* A request whose reply was lost may still be at work. */
    return outcome->retryable ? call_fail_with(call, outcome) : call_fail(call, "Not merged: %s", outcome->error);
}

static struct next conclude(struct call *call)
{
    const struct merge *merge = STATE_OF(call, struct merge);
    const struct json *pull = merge->pull.json;
    const struct outcome *outcome = &merge->result.outcome;
    if (!pull && outcome->error)
        return call_fail_with(call, outcome);
    if (pull && (!json_get_bool(pull, "merged") || (outcome->error && !head_is_pinned(call, pull))))
        return explain_refusal(call);
    struct buf *out = reply_open(call);
    json_put_bool(out, "merged", true);
    json_put(out, "merge_commit_sha", json_get(pull, "merge_commit_sha"));
    if (pull && merge->deletes_branch)
        json_put_bool(out, "branch_deleted", str_starts(json_get_str(pull, "head_ref"), "refs/pull/"));
    if (outcome->error)
        json_put_cstr(out, "note",
                      arena_printf(call->arena, "It is merged, although the request ended with: %s", outcome->error));
    else if (merge->pull.outcome.error)
        json_put_cstr(out, "note",
                      arena_printf(call->arena, "The forge accepted the merge, but it could not be read back: %s",
                                   merge->pull.outcome.error));
    return reply_close(call);
}

/* Success has no body, and Forgejo can answer with an error after merging, so the pull request has the last word. */
static struct next read_back(struct call *call)
{
    struct merge *merge = STATE_OF(call, struct merge);
    call_fetch(call, &(struct request){ENDPOINT_PULL, .optional = true}, &merge->pull);
    return then(conclude);
}

static struct next send_merge(struct call *call)
{
    struct merge *merge = STATE_OF(call, struct merge);
    merge->attempts++;
    call_fetch(call, &(struct request){call->tool->endpoint, .with_args = true, .optional = true}, &merge->result);
    return then(read_back);
}

static const struct param param_merge_wait = {"wait_secs", PARAM_INTEGER, "First wait this long for the checks to pass",
                                              .max = MAX_WAIT_SECONDS, .local = true};

static struct next check_pull(struct call *call);

static struct next check_wait(struct call *call)
{
    struct merge *merge = STATE_OF(call, struct merge);
    if (!arg_is(call, "head_commit_id", merge->wait.sha))
        return refuse_moved_head(call);
    if (!merge->wait.over || strcmp(merge->wait.conclusion, "success") != 0)
        return call_fail(call, "Not merged: %s. %s}",
                         merge->wait.over ? "the checks did not pass" : "the checks had not all passed in time",
                         buf_cstr(merge->wait.reply));
    call_read_pull(call, arg_int(call, "index"), &merge->pull);
    return then(check_pull);
}

static struct next wait_for_checks(struct call *call, struct merge *merge)
{
    merge->awaited_base = json_get_str(merge->pull.json, "base");
    merge->wait = (struct ci_wait){{arg_int(call, "index")}, wait_deadline(call, &param_merge_wait), .fail_fast = true};
    call_wait_for_ci(call, &merge->wait);
    return then(check_wait);
}

static struct next check_pull(struct call *call)
{
    struct merge *merge = STATE_OF(call, struct merge);
    const struct json *pull = merge->pull.json;
    if (!str_is(json_get_str(pull, "state"), "open"))
        return call_fail(call, "Pull request %s is %s. Nothing was done.", arg_cstr(call, "index"),
                         json_get_bool(pull, "merged") ? "already merged" : "closed");
    if (!head_is_pinned(call, pull))
        return refuse_moved_head(call);
    /* An AGit pull request has no branch. Asked to delete it, Forgejo deletes any branch that is named USER/TOPIC. */
    merge->deletes_branch = arg_bool(call, "delete_branch_after_merge") && json_get(pull, "head");
    /* The branch may be in a fork that the connection does not allow. */
    if (merge->deletes_branch && json_get(pull, "head_repo") && !may_reach(call, json_get_cstr(pull, "head_repo")))
        return done();
    if (arg(call, param_merge_wait.name) && !merge->wait.over)
        return wait_for_checks(call, merge);
    if (merge->wait.over && !str_equal(merge->awaited_base, json_get_str(pull, "base")))
        return call_fail(call, "Not merged: the pull request was given another base while its checks ran.");
    struct str usual_style = json_get_str(pull, "merge_style");
    merge->style = arg(call, "style") ? arg_cstr(call, "style") : usual_style.len > 0 ? usual_style.data : "merge";
    row_set(call->arena, call->wire, "style", merge->style);
    json_set(call->wire, "delete_branch_after_merge", json_new_bool(call->arena, merge->deletes_branch));
    /* Of two merges into one branch at once, the forge would refuse the second's push. */
    call_lock_in_repository(call, "branch", json_get_str(pull, "base").data);
    return then(send_merge);
}

static struct next merge_pull(struct call *call)
{
    struct merge *merge = CALL_STATE(call, struct merge);
    call_fetch(call, &(struct request){ENDPOINT_PULL}, &merge->pull);
    return then(check_pull);
}

/* An abbreviated SHA is refused, since somebody could make another commit that starts with the same digits. */
static const char *check_full_sha(struct arena *arena, struct str *text)
{
    (void)arena;
    return is_full_sha(*text) ? NULL : "a full commit SHA in lower case, such as the head_sha of get_pull_request";
}

static const struct param param_head_commit = {
    "head_commit_id", .description = "Full SHA of the head that was reviewed", .check = check_full_sha};
static const struct param param_style = {
    "style", .description = "Default: the repository's",
    .choices = WORDS("merge", "rebase", "rebase-merge", "squash", "fast-forward-only"), .wire = "Do"};
static const struct param param_merge_title = {"title", .description = "Of the merge commit",
                                               .wire = "MergeTitleField"};
static const struct param param_merge_message = {"message", PARAM_TEXT, .wire = "MergeMessageField"};
static const struct param param_delete_branch = {"delete_branch_after_merge", PARAM_BOOLEAN, .fallback = "false"};
static const struct param param_review_id = {"review_id", PARAM_INTEGER, "From list_pull_request_reviews"};
static const struct param param_reason = {"message", PARAM_TEXT, "The reason"};

static const struct tool tools[] = {
    {
        .name = "merge_pull_request",
        .summary = "Merge a pull request, now or once its checks pass, only if its head is still head_commit_id.",
        .keywords = "squash land",
        .effect = EFFECT_ELEVATED,
        .required = PARAMS(&param_index, &param_head_commit),
        .optional =
            PARAMS(&param_style, &param_merge_title, &param_merge_message, &param_delete_branch, &param_merge_wait),
        .endpoint = ENDPOINT_MERGE_PULL,
        .start = merge_pull,
        .waits = true,
    },
    {
        .name = "dismiss_review",
        .summary = "Dismiss an approval or a request for changes, so that it no longer counts for the merge.",
        .keywords = "approval stale",
        .effect = EFFECT_ELEVATED,
        .required = PARAMS(&param_index, &param_review_id),
        .optional = PARAMS(&param_reason),
        .endpoint = ENDPOINT_DISMISS_REVIEW,
    },
};

const struct tool_group tools_merge = TOOL_GROUP(TOOLSET_ELEVATED, tools);
