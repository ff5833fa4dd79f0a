/* One small HTTP request outside any tool call, with a reply in JSON. Redirects are not followed. */
#pragma once

#include "base/json.h"
#include "forge/forge.h"
#include "net/http_client.h"

struct json_response {
    int status;              /* 0 when no whole reply came */
    const struct json *json; /* NULL unless the body is JSON */
    const char *summary;     /* the status or the failure, for a message */
};

typedef void json_response_handler(void *context, const struct json_response *response);

/* Freeing `arena` cancels the request, and the handler may free it. `client` must last as long. */
void fetch_json(struct arena *arena, struct http_client *client, struct http_request request,
                json_response_handler *on_response, void *context);
/* The same for a GET of a path in the forge's API, as the holder of `token`. */
void fetch_api_json(struct arena *arena, const struct forge *forge, const char *token, const char *path,
                    json_response_handler *on_response, void *context);
