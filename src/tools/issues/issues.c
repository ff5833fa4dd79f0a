#include "ops/edit.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/reassign.h"
#include "tools/catalog.h"
#include "tools/issues/queries.h"

static const struct param param_type = {"type", .choices = WORDS("issues", "pulls", "all"), .fallback = "\"issues\""};
static const struct param param_label_filter = {"labels", .description = "Has all of", .list = true, .numbered = true};
static const struct param param_milestone_filter = {"milestones", .list = true, .numbered = true};
static const struct param param_created_by = {"created_by", .check = check_user_name, .prepare = prepare_me};
static const struct param param_assigned_by = {"assigned_by", .description = "Assignee, or me",
                                               .check = check_user_name, .prepare = prepare_me};
static const struct param param_mentioned_by = {"mentioned_by", .check = check_user_name, .prepare = prepare_me};
static const struct param param_owner_filter = {"owner", .description = "User or organisation",
                                                .check = check_user_name};
static const struct param param_assigned = {"assigned", PARAM_BOOLEAN, "Assigned to you"};
static const struct param param_created = {"created", PARAM_BOOLEAN, "Created by you"};
static const struct param param_mentioned = {"mentioned", PARAM_BOOLEAN, "Mentioning you"};
static const struct param param_review_requested = {"review_requested", PARAM_BOOLEAN,
                                                    "Pull requests that await your review"};
static const struct param param_search_type = {"type", .description = "Default issues",
                                               .choices = WORDS("issues", "pulls", "all")};

static struct next search_issues(struct call *call)
{
    if (!arg(call, "type"))
        json_set(call->defaults, "type",
                 json_new_str(call->arena, arg_bool(call, "review_requested") ? STR("pulls") : STR("issues")));
    return issues_search(call);
}

static struct next explain_edit(struct call *call)
{
    const struct outcome *outcome = STATE_OF(call, struct outcome);
    /* The forge changes one field after another, and undoes nothing when it refuses to close the issue. */
    if (outcome->status == HTTP_STATUS_PRECONDITION_FAILED)
        return call_fail(call, "%s Any other field that was given may have changed: see get_issue.", outcome->error);
    return outcome->error ? call_fail_with(call, outcome) : done();
}

static struct next send_edit(struct call *call)
{
    call_spawn(call, edit_run, NULL, CALL_STATE(call, struct outcome));
    return then(explain_edit);
}

static struct next edit_issue(struct call *call)
{
    call_secure_assignees(call);
    return then(send_edit);
}

static const struct tool tools[] = {
    {
        .name = "list_issues",
        .summary = "List or search a repository's issues, newest first, without bodies.",
        .listed = true,
        .optional = PARAMS(&param_state_filter, &param_label_filter, &param_type, &param_query, &param_milestone_filter,
                           &param_created_by, &param_assigned_by, &param_mentioned_by, &param_since, &param_before,
                           &param_issue_sort),
        .endpoint = ENDPOINT_ISSUES,
        .start = issues_list,
    },
    {
        .name = "search_issues",
        .summary = "Search issues or pull requests across repositories, such as those assigned to you.",
        .scope = SCOPE_FORGE,
        .optional =
            PARAMS(&param_query, &param_owner_filter, &param_state_filter, &param_search_type, &param_label_filter,
                   &param_assigned, &param_created, &param_mentioned, &param_review_requested),
        .endpoint = ENDPOINT_SEARCH_ISSUES,
        .start = search_issues,
    },
    {
        .name = "get_issue",
        .summary = "Read one issue with its body.",
        .listed = true,
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_ISSUE,
    },
    {
        .name = "create_issue",
        .summary = "Open an issue.",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_title),
        .optional = PARAMS(&param_body, &param_labels, &param_assignees, &param_milestone, &param_due_date),
        .endpoint = ENDPOINT_CREATE_ISSUE,
    },
    {
        .name = "edit_issue",
        .summary = "Replace the given fields of an issue, or close it. For labels, use triage_issues.",
        .effect = EFFECT_WRITE,
        .listed = true,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_title, &param_body, &param_state, &param_new_assignees, &param_milestone,
                           &param_due_date, &param_clear),
        .endpoint = ENDPOINT_EDIT_ISSUE,
        .start = edit_issue,
    },
    {
        .name = "set_issue_state",
        .summary = "Close or reopen an issue or pull request.",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_state),
        .endpoint = ENDPOINT_EDIT_ISSUE,
    },
};

const struct tool_group tools_issues = TOOL_GROUP("issues", tools);
