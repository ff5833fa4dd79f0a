/* Time spent on issues. */
#include "engine/rest.h"
#include "ops/params.h"
#include "tools/catalog.h"

static struct next list_times(struct call *call)
{
    struct listing listing = rest_listing(call);
    if (!arg(call, "index"))
        listing.request.endpoint = ENDPOINT_TIMES;
    return rest_list(call, &listing);
}

static const struct param param_seconds = {"seconds", PARAM_INTEGER, .wire = "time"};

static const struct tool tools[] = {
    {
        .name = "list_tracked_times",
        .summary = "List the time, in seconds, logged on an issue or a whole repository. Without write permission, "
                   "only your own.",
        .keywords = "hours spent logged timesheet worked",
        .optional = PARAMS(&param_index),
        .endpoint = ENDPOINT_ISSUE_TIMES,
        .start = list_times,
    },
    {
        .name = "add_tracked_time",
        .summary = "Log time that you spent on an issue or pull request.",
        .keywords = "log record hours minutes spent worked",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_index, &param_seconds),
        .endpoint = ENDPOINT_ADD_TIME,
    },
};

const struct tool_group tools_issue_times = TOOL_GROUP("issues", tools);
