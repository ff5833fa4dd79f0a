#include "engine/refusal.h"
#include "engine/rest.h"
#include "ops/issue_changes.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/reassign.h"
#include "ops/text_edits.h"
#include "tools/catalog.h"
#include "tools/issues/order.h"
#include "tools/issues/queries.h"
#include "tools/issues/templates.h"

static const struct param param_type = {"type", .choices = WORDS("issues", "pulls", "all"), .fallback = "\"issues\""};
static const struct param param_label_filter = {"labels", .description = "Has all of", .list = true, .numbered = true,
                                                .exact = true};
static const struct param param_unlabelled = {"unlabelled", PARAM_BOOLEAN, .local = true};
static const struct param param_words = {"q", .description = "Words that must all occur", .local = true};
static const struct param param_milestone_filter = {"milestones", .list = true, .numbered = true, .exact = true};
static const struct param param_created_by = {"created_by", .check = check_user_name, .prepare = prepare_me};
static const struct param param_assigned_by = {"assigned_by", .description = "Assignee, or me",
                                               .check = check_user_name, .prepare = prepare_me};
static const struct param param_mentioned_by = {"mentioned_by", .check = check_user_name, .prepare = prepare_me};
static const struct param param_owner_filter = {"owner", .description = "User or organisation",
                                                .check = check_user_name, .prepare = prepare_me};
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
        row_set(call->arena, call->wire, "type", arg_bool(call, "review_requested") ? "pulls" : "issues");
    return issues_search(call);
}

/* With an external tracker, the forge lets the owner create an issue that nobody can then read. */
static struct next require_issues(struct call *call)
{
    call_require_feature(call, FEATURE_ISSUES);
    return prepare_title(call);
}

/* Every new issue has a title, so its preparation is where that check runs beside the other look-ups. */
static const struct param param_new_title = {"title", .check = check_title, .prepare = require_issues};

static struct next create_issue(struct call *call)
{
    if (arg(call, "fields") && !arg(call, "template"))
        return call_fail(call, "The argument \"fields\" needs \"template\": see list_issue_templates.");
    return arg(call, "template") ? create_from_template(call) : rest_run(call);
}

/* A pull request is a draft by the start of its title, and this route changes its title too. */
static void refuse_draft(struct call *call, const struct json *issue)
{
    if (arg(call, "title") && json_get_bool(json_get(issue, "pull_request"), "draft"))
        call_fail(
            call,
            "%s is a draft pull request, which a new title could publish: use edit_pull_request. Nothing was changed.",
            arg_cstr(call, "index"));
}

static struct next judge_issue(struct call *call)
{
    const struct response *issue = STATE_OF(call, struct preparation)->state;
    refuse_draft(call, issue->json);
    return done();
}

/* With "edits" the issue is read later anyway, under its lock. */
static struct next look_for_draft(struct call *call)
{
    struct response *issue = STATE_OF(call, struct preparation)->state = ARENA_NEW(call->arena, struct response);
    if (!arg(call, "edits"))
        call_fetch(call,
                   &(struct request){ENDPOINT_ISSUE, .fields = fields_named(ENDPOINT_ISSUE, WORDS("pull_request"))},
                   issue);
    call_check_title(call, arg_str(call, "title"));
    return then(judge_issue);
}

static const struct param param_changed_title = {"title", .check = check_title, .prepare = look_for_draft,
                                                 .confirm = "title"};

/*  lock --> (read the body) --> (try adding the assignees) --> write */
struct edit {
    struct response current;
    struct outcome outcome;
};

static struct next explain_edit(struct call *call)
{
    const struct outcome *outcome = &STATE_OF(call, struct edit)->outcome;
    /* The forge changes one field after another, and undoes nothing when it refuses to close the issue. */
    if (outcome->status == HTTP_STATUS_PRECONDITION_FAILED)
        return call_fail(call, "%s Any other field that was given may have changed: see get_issue.", outcome->error);
    return outcome->error ? call_fail_with(call, outcome) : done();
}

static struct next send_edit(struct call *call)
{
    call_spawn(call, rest_run, NULL, &STATE_OF(call, struct edit)->outcome);
    return then(explain_edit);
}

static struct next secure_assignees(struct call *call)
{
    call_secure_assignees(call);
    return then(send_edit);
}

static struct next change_text(struct call *call)
{
    const struct json *issue = STATE_OF(call, struct edit)->current.json;
    refuse_draft(call, issue);
    call_edit_body(call, issue);
    return then(secure_assignees);
}

static struct next edit_issue(struct call *call)
{
    struct edit *edit = CALL_STATE(call, struct edit);
    if (arg(call, "edits"))
        call_fetch(call, &(struct request){ENDPOINT_ISSUE}, &edit->current);
    return then(change_text);
}

static const struct tool tools[] = {
    {
        .name = "list_issues",
        .summary = "List or search a repository's issues, newest first, without bodies.",
        .keywords = "open bugs filter unlabelled backlog",
        .listed = true,
        .optional = PARAMS(&param_state_filter, &param_label_filter, &param_unlabelled, &param_type, &param_words,
                           &param_milestone_filter, &param_created_by, &param_assigned_by, &param_mentioned_by,
                           &param_since, &param_before, &param_issue_sort),
        .endpoint = ENDPOINT_ISSUES,
        .start = issues_list,
    },
    {
        .name = "search_issues",
        .summary = "Search issues or pull requests across repositories, such as those assigned to you.",
        .keywords = "across repositories everywhere assigned mentioning global pull",
        .scope = SCOPE_FORGE,
        .optional =
            PARAMS(&param_words, &param_owner_filter, &param_state_filter, &param_search_type, &param_label_filter,
                   &param_assigned, &param_created, &param_mentioned, &param_review_requested),
        .endpoint = ENDPOINT_SEARCH_ISSUES,
        .start = search_issues,
    },
    {
        .name = "get_issue",
        .summary = "Read one issue with its body.",
        .keywords = "details bug report",
        .listed = true,
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_ISSUE,
    },
    {
        .name = "create_issue",
        .summary = "Open an issue.",
        .keywords = "open file report bug raise",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_new_title),
        .optional = PARAMS(&param_body, &param_labels, &param_assignees, &param_milestone, &param_due_date,
                           &param_template, &param_template_fields),
        .endpoint = ENDPOINT_CREATE_ISSUE,
        .start = create_issue,
    },
    {
        .name = "edit_issue",
        .summary = "Replace the given fields of an issue, or close it. For labels, use triage_issues.",
        .keywords = "title body description checkbox tick due milestone",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_changed_title, &param_body, &param_edits, &param_state, &param_assignees,
                           &param_milestone, &param_due_date, &param_clear),
        .endpoint = ENDPOINT_EDIT_ISSUE,
        .is_edit = true,
        .lock = &issue_lock,
        .start = edit_issue,
    },
    {
        .name = "set_issue_state",
        .summary = "Close or reopen an issue or pull request.",
        .keywords = "close reopen resolved",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_state),
        .endpoint = ENDPOINT_EDIT_ISSUE,
    },
};

const struct tool_group tools_issues = TOOL_GROUP("issues", tools);
