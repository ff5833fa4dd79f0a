#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "ops/text_edits.h"
#include "tools/catalog.h"

/* Given the id of an event or a review's comment, the forge may answer 204 and do nothing. */
static struct next refuse_other_kind(struct call *call)
{
    return call_fail(call,
                     "%s is not a comment in the conversation, but an event or part of a review. Nothing was "
                     "changed. Take the id from list_issue_comments.",
                     arg_cstr(call, "id"));
}

static struct next answer_edit(struct call *call)
{
    const struct response *response = STATE_OF(call, struct response);
    if (!response->json)
        return refuse_other_kind(call);
    reply_open(call);
    rest_add_written(call, call->tool->endpoint, response->json);
    return reply_close(call);
}

static struct next send_edit(struct call *call)
{
    struct request request = rest_request(call);
    call_fetch(call, &request, STATE_OF(call, struct response));
    return then(answer_edit);
}

static struct next change_text(struct call *call)
{
    struct response *response = STATE_OF(call, struct response);
    if (arg(call, "edits") && !response->json)
        return refuse_other_kind(call);
    call_edit_body(call, response->json);
    return then(send_edit);
}

static struct next edit_comment(struct call *call)
{
    struct response *response = CALL_STATE(call, struct response);
    if (arg(call, "edits"))
        call_fetch(call, &(struct request){ENDPOINT_COMMENT}, response);
    return then(change_text);
}

static struct next delete_if_comment(struct call *call)
{
    const struct response *response = STATE_OF(call, struct response);
    return response->json ? rest_run(call) : refuse_other_kind(call);
}

static struct next delete_comment(struct call *call)
{
    call_fetch(call, &(struct request){ENDPOINT_COMMENT}, CALL_STATE(call, struct response));
    return then(delete_if_comment);
}

struct attempt {
    struct outcome outcome;
    struct response issue;
};

static struct next explain_failure(struct call *call)
{
    const struct attempt *attempt = STATE_OF(call, struct attempt);
    bool is_missing = attempt->issue.outcome.status == HTTP_STATUS_NOT_FOUND;
    return call_fail_with(call, is_missing ? &attempt->issue.outcome : &attempt->outcome);
}

/* These routes answer for a missing issue with a 500 and no reason. */
static struct next look_for_issue(struct call *call)
{
    struct attempt *attempt = STATE_OF(call, struct attempt);
    if (attempt->outcome.status == HTTP_STATUS_INTERNAL_SERVER_ERROR)
        call_fetch(call, &(struct request){ENDPOINT_ISSUE, .optional = true}, &attempt->issue);
    return attempt->outcome.error ? then(explain_failure) : done();
}

static struct next run_on_issue(struct call *call)
{
    call_spawn(call, rest_run, NULL, &CALL_STATE(call, struct attempt)->outcome);
    return then(look_for_issue);
}

static const struct tool_lock comment_lock = {"comment", "id"};

static const struct tool tools[] = {
    {
        .name = "list_issue_comments",
        .summary = "Read the conversation on an issue or pull request, oldest first.",
        .keywords = "discussion replies conversation",
        .listed = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_since, &param_before),
        .endpoint = ENDPOINT_COMMENTS,
        .start = run_on_issue,
    },
    {
        .name = "create_issue_comment",
        .summary = "Comment on an issue or pull request.",
        .keywords = "reply respond answer",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_index, &param_body),
        .endpoint = ENDPOINT_CREATE_COMMENT,
        .start = run_on_issue,
    },
    {
        .name = "edit_issue_comment",
        .summary = "Replace the text of a comment on an issue or pull request, or change parts of it with edits.",
        .keywords = "typo fix change",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_id),
        .optional = PARAMS(&param_body, &param_edits),
        .endpoint = ENDPOINT_EDIT_COMMENT,
        .is_edit = true,
        .lock = &comment_lock,
        .start = edit_comment,
    },
    {
        .name = "delete_issue_comment",
        .summary = "Delete a comment on an issue or pull request, for good.",
        .keywords = "spam",
        .effect = EFFECT_DESTRUCTIVE,
        .idempotent = true,
        .required = PARAMS(&param_id),
        .endpoint = ENDPOINT_DELETE_COMMENT,
        .start = delete_comment,
    },
};

const struct tool_group tools_comments = TOOL_GROUP("issues", tools);
