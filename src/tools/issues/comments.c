#include "tools/catalog.h"
#include "tools/params.h"

static const struct view view_comment = VIEW({"id", FIELD_ID}, {"user.login", FIELD_BRIEF}, {"body", FIELD_BRIEF},
                                             {"created_at", FIELD_BRIEF}, {"updated_at"}, {"html_url"});

static const struct tool tools[] = {
    {
        .name = "list_issue_comments",
        .summary = "Read the conversation on an issue or pull request, oldest first.",
        .listed = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_since, &param_before),
        .route = {HTTP_GET, "~/issues/{index}/comments", {.unpaged = true}},
        .reply = REPLY_PAGED,
        .view = &view_comment,
    },
    {
        .name = "create_issue_comment",
        .summary = "Comment on an issue or pull request.",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_index, &param_body),
        .route = {HTTP_POST, "~/issues/{index}/comments"},
        .view = &view_comment,
    },
};

const struct tool_group tools_comments = TOOL_GROUP("issues", tools);
