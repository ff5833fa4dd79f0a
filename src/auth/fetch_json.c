#include "auth/fetch_json.h"

#include "base/loop.h"

#define MAX_REPLY (64 * KIB)

struct json_fetch {
    struct arena *arena;
    struct http_exchange *fetch; /* NULL unless under way */
    struct buf reply;
    struct json_response response;
    struct deferred delivery; /* outside the client's callbacks, so that the handler can free the client */
    json_response_handler *on_response;
    void *context;
};

static void free_fetch(void *context)
{
    struct json_fetch *state = context;
    if (state->fetch)
        http_cancel(state->fetch);
    deferred_cancel(&state->delivery);
    buf_free(&state->reply);
}

static void deliver(void *context)
{
    const struct json_fetch *state = context;
    state->on_response(state->context, &state->response);
}

static void finish(struct json_fetch *state, const char *failure)
{
    struct json_response *response = &state->response;
    state->fetch = NULL;
    if (failure)
        *response = (struct json_response){.summary = arena_cstr(state->arena, str_of(failure))};
    else
        *response = (struct json_response){response->status, json_parse(state->arena, buf_str(&state->reply), NULL),
                                           arena_printf(state->arena, "it answered %d", response->status)};
    loop_soon(&state->delivery, deliver, state);
}

static bool on_head(void *context, const struct http_response *response)
{
    ((struct json_fetch *)context)->response.status = response->status;
    return true;
}

static bool on_body(void *context, struct str bytes)
{
    struct json_fetch *state = context;
    bool fits = bytes.len <= MAX_REPLY - state->reply.len;
    if (fits)
        buf_add(&state->reply, bytes);
    else
        finish(state, "its reply is larger than 64 KiB");
    return fits;
}

static void on_done(void *state, const struct net_failure *failure)
{
    finish(state, failure ? failure->text : NULL);
}

void fetch_json(struct arena *arena, struct http_client *client, struct http_request request,
                json_response_handler *on_response, void *context)
{
    static const struct http_handler handler = {.on_head = on_head, .on_body = on_body, .on_done = on_done};
    struct json_fetch *state =
        ARENA_MAKE(arena, struct json_fetch, arena, .on_response = on_response, .context = context);
    request.no_redirects = true;
    request.headers = str_of(arena_printf(arena, "Accept: application/json\r\n%.*s", STR_ARG(request.headers)));
    /* Cleanups run latest first, so the request is cancelled before its buffers go. */
    arena_on_free(arena, free_fetch, state);
    state->fetch = http_send(client, &request, &handler, state);
}

void fetch_api_json(struct arena *arena, const struct forge *forge, const char *token, const char *path,
                    json_response_handler *on_response, void *context)
{
    struct buf *credentials = arena_buf(arena);
    forge_add_credentials(forge, token, credentials);
    struct http_request request = {HTTP_GET, forge->api, .home_headers = buf_str(credentials)};
    request.url.target = arena_printf(arena, "%s%s", forge->api.target, path);
    fetch_json(arena, forge->http, request, on_response, context);
}
