#include "engine/fetch.h"
#include "engine/reply.h"
#include "ops/artifacts.h"
#include "ops/download.h"
#include "ops/params.h"
#include "tools/catalog.h"

struct artifact {
    struct request request;
    struct download *download;
};

static struct next answer(struct call *call)
{
    reply_open(call);
    return reply_download(call, STATE_OF(call, struct artifact)->download);
}

static struct next download(struct call *call)
{
    struct artifact *artifact = STATE_OF(call, struct artifact);
    artifact->request.sink = &download_sink;
    artifact->request.context = artifact->download = download_new(call);
    artifact->request.subject = arena_printf(call->arena, "artifact %s", arg_cstr(call, param_id.name));
    call_fetch(call, &artifact->request, NULL);
    return then(answer);
}

static struct next get_artifact(struct call *call)
{
    call_locate_artifact(call, arg_int(call, param_id.name), &CALL_STATE(call, struct artifact)->request);
    return then(download);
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
