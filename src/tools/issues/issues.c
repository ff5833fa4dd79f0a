#include "tools/catalog.h"
#include "tools/labels/names.h"
#include "tools/params.h"

static const struct view view_issue =
    VIEW({"number", FIELD_ID}, {"title", FIELD_BRIEF}, {"state", FIELD_BRIEF}, {"user.login", FIELD_BRIEF},
         {"labels.name", FIELD_BRIEF}, {"assignees.login", FIELD_BRIEF}, {"comments", FIELD_BRIEF},
         {"updated_at", FIELD_BRIEF}, {"milestone.title"}, {"body"}, {"html_url"}, {"is_locked"}, {"created_at"},
         {"closed_at"}, {"due_date", FIELD_TIME});

static const struct param param_type = {"type", .choices = WORDS("issues", "pulls", "all"), .fallback = "\"issues\""};
static const struct param param_label_filter = {"labels", .list = true, .prepare = prepare_label_names};

static const struct tool tools[] = {
    {
        .name = "list_issues",
        .summary = "List a repository's issues, newest first, without bodies.",
        .listed = true,
        .optional = PARAMS(&param_state_filter, &param_label_filter, &param_type, &param_query),
        .route = {HTTP_GET, "~/issues"},
        .reply = REPLY_PAGED,
        .view = &view_issue,
    },
    {
        .name = "get_issue",
        .summary = "Read one issue with its body.",
        .listed = true,
        .required = PARAMS(&param_index),
        .route = {HTTP_GET, "~/issues/{index}"},
        .view = &view_issue,
    },
    {
        .name = "create_issue",
        .summary = "Open an issue.",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_title),
        .optional = PARAMS(&param_body, &param_labels, &param_assignees, &param_milestone, &param_due_date),
        .route = {HTTP_POST, "~/issues"},
        .view = &view_issue,
    },
};

const struct tool_group tools_issues = TOOL_GROUP("issues", tools);
