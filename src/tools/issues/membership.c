/* One issue's labels and assignees. */
#include "base/json_write.h"
#include "engine/invocation.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/issue_changes.h"
#include "ops/names.h"
#include "ops/params.h"
#include "tools/catalog.h"

static struct next answer_labels(struct call *call)
{
    const struct response *response = STATE_OF(call, struct response);
    struct json *names = json_new(call->arena, JSON_ARRAY), *issue = json_new(call->arena, JSON_OBJECT);
    json_each (label, response->json)
        json_append(names, json_new_str(call->arena, json_get_str(label, "name")));
    if (names->count > 0)
        json_set(issue, "labels", names);
    struct buf *out = reply_open(call);
    json_put(out, "number", arg(call, "index"));
    json_put(out, "labels", names);
    /* The view of that endpoint has no identifying fields, so this adds only "not_applied". */
    rest_add_written(call, call->tool->endpoint, issue);
    return reply_close(call);
}

static struct next send_labels(struct call *call)
{
    const struct label_write *write = call_prepared_state(call, &param_attached_labels);
    struct response *response = CALL_STATE(call, struct response);
    if (write && write->is_complete && call->tool->endpoint == ENDPOINT_ADD_ISSUE_LABELS) {
        *response = write->response;
        return then(answer_labels);
    }
    if (write)
        json_set(call->wire, "labels", names_ids(call->arena, write->labels));
    struct request request = rest_request(call);
    call_fetch(call, &request, response);
    return then(answer_labels);
}

/* Assumed labels go first, so that a misspelt one is found out before set_labels takes any away. */
static struct next write_labels(struct call *call)
{
    struct label_write *write = call_prepared_state(call, &param_attached_labels);
    if (write)
        call_attach_assumed(call, write);
    return then(send_labels);
}

static struct next answer_change(struct call *call)
{
    const struct issue_change *change = STATE_OF(call, struct issue_change);
    if (change->outcome.error)
        return call_fail_with(call, &change->outcome);
    struct buf *out = reply_open(call);
    json_put(out, "number", arg(call, "index"));
    json_put(out, change->removed_label ? "removed" : "already_absent", change->remove_labels.value);
    json_put(out, "assignees", change->assignees);
    if (change->add_assignees.ignored) {
        json_open_at(out, "not_applied", '{');
        json_put(out, "assignees", change->add_assignees.ignored);
        json_close(out, '}');
    }
    return reply_close(call);
}

static struct next change_issue(struct call *call, struct issue_change asked)
{
    struct issue_change *change = CALL_STATE(call, struct issue_change);
    *change = asked;
    call_change_issues(call, change, 1);
    return then(answer_change);
}

static struct next remove_label(struct call *call)
{
    struct json *labels = json_new(call->arena, JSON_ARRAY);
    json_append(labels, json_copy(call->arena, arg(call, "label")));
    return change_issue(call, (struct issue_change){arg_int(call, "index"), .remove_labels = {labels}});
}

static struct next add_assignees(struct call *call)
{
    return change_issue(call, (struct issue_change){arg_int(call, "index"), .add_assignees = {arg(call, "assignees")}});
}

static const struct param param_label = {"label", .description = "Name or id", .numbered = true, .exact = true,
                                         .local = true};
static const struct param param_more_assignees = {"assignees", .list = true, .check = check_user_name};

static const struct tool tools[] = {
    {
        .name = "add_labels",
        .summary = "Add labels to an issue or pull request, keeping those that it has.",
        .keywords = "tag apply attach issue pull",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_attached_labels),
        .endpoint = ENDPOINT_ADD_ISSUE_LABELS,
        .lock = &issue_lock,
        .start = write_labels,
    },
    {
        .name = "set_labels",
        .summary = "Replace all the labels of an issue or pull request, or clear them.",
        .keywords = "overwrite issue pull",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_attached_labels, &param_clear),
        .endpoint = ENDPOINT_SET_ISSUE_LABELS,
        .is_edit = true,
        .lock = &issue_lock,
        .start = write_labels,
    },
    {
        .name = "remove_label",
        .summary = "Take one label off an issue or pull request.",
        .keywords = "untag unlabel off issue pull",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_label),
        .endpoint = ENDPOINT_REMOVE_ISSUE_LABEL,
        .start = remove_label,
    },
    {
        .name = "add_assignees",
        .summary = "Assign users to an issue or pull request, keeping those who are assigned.",
        .keywords = "assign myself owner issue pull",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_more_assignees),
        .endpoint = ENDPOINT_EDIT_ISSUE_IDS,
        .start = add_assignees,
    },
};

const struct tool_group tools_issue_membership = TOOL_GROUP("issues", tools);
