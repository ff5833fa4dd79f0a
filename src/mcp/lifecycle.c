/* The handshake, discovery and ping. */
#include "base/json_write.h"
#include "mcp/era.h"
#include "mcp/feature.h"
#include "mcp/instructions.h"

enum { DISCOVERY_TTL_MS = 60000 };

static void add_description(const struct mcp_request *request, struct buf *out)
{
    json_open_at(out, "capabilities", '{');
    for (const struct mcp_feature *const *feature = mcp_features; *feature; feature++)
        if ((*feature)->add_capabilities)
            (*feature)->add_capabilities(request, out);
    json_close(out, '}');
    json_put_cstr(out, "instructions", mcp_instructions(request->arena, request->server->engine, request->caller));
}

static void initialize(struct mcp_request *request)
{
    struct buf *out = mcp_result_open(request);
    json_put_cstr(out, "protocolVersion", mcp_version_names[request->version]);
    mcp_add_server_info(out, "serverInfo");
    add_description(request, out);
    mcp_result_close(request);
}

static void discover(struct mcp_request *request)
{
    struct buf *out = mcp_result_open(request);
    era_add_versions(out, "supportedVersions");
    add_description(request, out);
    mcp_add_cache_fields(request, out, DISCOVERY_TTL_MS);
    mcp_result_close(request);
}

static void acknowledge(struct mcp_request *request)
{
    mcp_result_open(request);
    mcp_result_close(request);
}

static const struct mcp_method methods[] = {
    {"initialize", initialize, ERA_HANDSHAKE},
    {"server/discover", discover, ERA_MODERN},
    {"ping", acknowledge, ERA_HANDSHAKE},
    {"logging/setLevel", acknowledge, ERA_HANDSHAKE},
    {0},
};

const struct mcp_feature feature_lifecycle = {methods};
