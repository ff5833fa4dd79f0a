/* Time spent on issues. */
#include "engine/rest.h"
#include "ops/params.h"
#include "tools/catalog.h"

static const struct view view_time = VIEW({"id", FIELD_ID}, {"issue.number", FIELD_ID}, {"time", FIELD_ID},
                                          {"user_name", FIELD_BRIEF}, {"created", FIELD_BRIEF});

static struct next list_times(struct call *call)
{
    struct listing listing = rest_listing(call);
    if (!arg(call, "index"))
        listing.request.route.path = "~/times";
    return rest_list(call, &listing);
}

static const struct param param_seconds = {"seconds", PARAM_INTEGER, .wire = "time"};

static const struct tool tools[] = {
    {
        .name = "list_tracked_times",
        .summary = "List the time, in seconds, logged on an issue or a whole repository. Without write permission, "
                   "only your own.",
        .optional = PARAMS(&param_index),
        .route = {HTTP_GET, "~/issues/{index}/times"},
        .reply = REPLY_PAGED,
        .view = &view_time,
        .start = list_times,
    },
    {
        .name = "add_tracked_time",
        .summary = "Log time that you spent on an issue or pull request.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_index, &param_seconds),
        .route = {HTTP_POST, "~/issues/{index}/times"},
        .view = &view_time,
    },
};

const struct tool_group tools_issue_times = TOOL_GROUP("issues", tools);
