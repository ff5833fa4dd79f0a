/* A part of the protocol: its methods and the capabilities that announce them. */
#pragma once

#include "mcp/request.h"

enum mcp_eras { ERA_BOTH, ERA_HANDSHAKE, ERA_MODERN };

struct mcp_method {
    const char *name;
    /* Answers now, or sets the request's `cancel` and answers later. */
    void (*handle)(struct mcp_request *request);
    enum mcp_eras eras;
    const char *name_key; /* the parameter that HTTP's Mcp-Name header mirrors */
};

struct mcp_feature {
    const struct mcp_method *methods; /* ends with an empty row */
    /* All optional. */
    void (*add_capabilities)(const struct mcp_request *request, struct buf *out);
    void (*on_engine)(struct mcp_server *server); /* the server has its first engine, or another */
    void (*on_stop)(struct mcp_server *server);   /* the server is about to be freed */
};

/* NULL-terminated. */
extern const struct mcp_feature *const mcp_features[];

extern const struct mcp_feature feature_lifecycle, feature_tools, feature_tasks, feature_resources, feature_prompts,
    feature_subscriptions;
