/* One small HTTP request outside any tool call, with a reply in JSON. Redirects are not followed. */
#pragma once

#include "base/json.h"
#include "forge/forge.h"
#include "net/http_client.h"

struct ask_answer {
    int status;              /* 0 when no whole reply came */
    const struct json *json; /* NULL unless the body is JSON */
    const char *summary;     /* the status or the failure, for a message */
};

typedef void answer_handler(void *context, const struct ask_answer *answer);

/* Freeing `arena` cancels the request, and the handler may free it. `client` must last as long. */
void ask(struct arena *arena, struct http_client *client, struct http_request request, answer_handler *on_answer,
         void *context);
/* The same for a GET of a path in the forge's API, as the holder of `token`. */
void ask_api(struct arena *arena, const struct forge *forge, const char *token, const char *path,
             answer_handler *on_answer, void *context);
