#include "engine/fetch.h"
#include "engine/reply.h"
#include "ops/download.h"
#include "ops/params.h"
#include "tools/catalog.h"

struct artifact {
    struct download *download;
};

static struct next answer(struct call *call)
{
    reply_open(call);
    return reply_download(call, STATE_OF(call, struct artifact)->download);
}

static struct next get_artifact(struct call *call)
{
    struct download *download = CALL_STATE(call, struct artifact)->download = download_new(call);
    call_fetch(call,
               &(struct request){call->tool->endpoint, .sink = &download_sink, .context = download,
                                 .subject = arena_printf(call->arena, "artifact %s", arg_cstr(call, param_id.name))},
               NULL);
    return then(answer);
}

static const struct tool tools[] = {
    {
        .name = "get_action_artifact",
        .summary = "List the files in a CI run's artifact, or read or search one, such as a test report.",
        .keywords = "download workflow ci build test report coverage zip junit",
        .required = PARAMS(&param_id),
        .optional = PARAMS(DOWNLOAD_PARAMS),
        .endpoint = ENDPOINT_ARTIFACT_ZIP,
        .start = get_artifact,
    },
};

const struct tool_group tools_artifact = TOOL_GROUP("ci", tools);
