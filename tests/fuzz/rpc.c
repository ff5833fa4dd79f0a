/* A JSON-RPC message, from its parsing through the tool that it calls. Each further section is a reply of the forge:
 * a line "STATUS TEXT", for requests whose target holds that text, and then the body. */
#include <stdlib.h>
#include <uv.h>

#include "base/loop.h"
#include "config/sources.h"
#include "mcp/server.h"
#include "support/fuzz.h"
#include "tools/catalog.h"

enum { MAX_TURNS = 20, MAX_REQUESTS = 40 };

static struct {
    struct str replies;
    size_t requests;
} forge;

struct http_exchange {
    struct arena arena;
    struct deferred answering;
    const struct http_handler *handler;
    void *context;
    struct http_response response;
    struct str body;
};

struct http_exchange *send_to_input(struct http_client *client, const struct http_request *request,
                                    const struct http_handler *handler, void *context) __asm__("__wrap_http_send");
void end_exchange(struct http_exchange *exchange) __asm__("__wrap_http_cancel");
void ignore_pause(void) __asm__("__wrap_http_pause");

void end_exchange(struct http_exchange *exchange)
{
    deferred_cancel(&exchange->answering);
    arena_free(&exchange->arena);
    free(exchange);
}

void ignore_pause(void)
{
}

static void answer(void *context)
{
    struct http_exchange *exchange = context;
    const struct http_handler *handler = exchange->handler;
    bool wanted = handler->on_head(exchange->context, &exchange->response);
    if (wanted && exchange->body.len > 0)
        wanted = handler->on_body(exchange->context, exchange->body);
    if (wanted)
        handler->on_done(exchange->context, NULL);
    end_exchange(exchange);
}

struct http_exchange *send_to_input(struct http_client *client, const struct http_request *request,
                                    const struct http_handler *handler, void *context)
{
    (void)client;
    struct http_exchange *exchange = NEW(struct http_exchange);
    struct str target = str_of(request->url.target), path = target;
    path = str_cut(&path, '?');
    REQUIRE(str_is_word(target, "-._~%/?&=,:@+"));
    REQUIRE(!str_contains(path, "/../") && !str_ends(path, "/..") && !str_contains(path, "/./"));
    if (request->body.len > 0)
        require_json(&exchange->arena, request->body);
    exchange->handler = handler;
    exchange->context = context;
    exchange->response = (struct http_response){HTTP_STATUS_NOT_FOUND, -1};
    for (struct str rest = forge.replies; rest.len > 0;) {
        struct str body = fuzz_section(&exchange->arena, &rest), line = str_cut(&body, '\n');
        int64_t status;
        if (str_to_int(str_cut(&line, ' '), &status) && status >= HTTP_STATUS_OK && status <= 999 &&
            str_contains(target, arena_cstr(&exchange->arena, line))) {
            exchange->response.status = (int)status;
            exchange->body = body;
            break;
        }
    }
    if (forge.requests++ < MAX_REQUESTS)
        loop_soon(&exchange->answering, answer, exchange);
    return exchange;
}

struct client {
    struct arena *arena;
    bool answered;
};

static void on_notification(void *context, struct str message)
{
    const struct client *client = context;
    REQUIRE(!client->answered && !str_contains(message, "\n"));
    require_json(client->arena, message);
}

static void on_answer(void *context, const struct mcp_answer *reply)
{
    struct client *client = context;
    REQUIRE(!client->answered && !str_contains(reply->message, "\n"));
    client->answered = true;
    if (reply->message.len == 0)
        return;
    const struct json *result = json_get(require_json(client->arena, reply->message), "result");
    const struct json *block = json_first(json_get(result, "content"));
    if (block && !json_get_bool(result, "isError"))
        require_json(client->arena, json_get_str(block, "text"));
}

static struct engine *new_engine(void)
{
    struct config *config = NEW(struct config);
    const char *problem;
    struct connection *connection = connection_new(&config->arena, "default", "http://forge.invalid", &problem);
    connection->token = "ordinary-token";
    connection->elevated_token = "elevated-token";
    config_add_connection(config, connection);
    config->default_connection = connection->name;
    config->elevated = true;
    config->max_file_bytes = config->max_diff_bytes = KIB;
    return engine_new(config, catalog);
}

void fuzz_one(struct arena *arena, struct str input)
{
    static const struct mcp_channel channel = {on_notification, on_answer};
    struct str message = fuzz_section(arena, &input);
    forge.replies = input;
    forge.requests = 0;
    struct mcp_server *server = mcp_server_new(new_engine());
    struct client client = {arena};
    enum mcp_version version = (enum mcp_version)fuzz_pick(MCP_2026_07_28);
    struct mcp_exchange *exchange = mcp_receive(server, &(struct mcp_peer){&caller_operator, "session", NULL, &version},
                                                mcp_message_parse(message), &channel, &client);
    REQUIRE(client.answered == !exchange);
    for (int turn = 0; turn < MAX_TURNS && !client.answered; turn++)
        uv_run(loop_get(), UV_RUN_NOWAIT);
    if (!client.answered)
        mcp_exchange_cancel(exchange);
    mcp_server_free(server);
    loop_run();
}
