/* The floor: what libuv, llhttp and yajl cost with next to nothing around them. Each request that arrives is parsed,
 * one fixed GET goes to the forge, and its reply is parsed and dropped; the answer is an empty result. It has none of
 * the product's code, and exits at any surprise.
 * Usage: floor FORGE_PORT PATH 127.0.0.1:PORT */
#include <llhttp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>
#include <yajl/yajl_parse.h>

#define RESULT "{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"\"}]}}"

/* A caller's connection, or the one to the forge that serves it. Both last as long as the process. */
struct side {
    uv_tcp_t tcp;
    llhttp_t http;
    yajl_handle json;
    struct side *other;
    const char *sends; /* for each whole message on the other side */
};

static struct sockaddr_in forge_address;
static char request[512], response[512];

static void require(bool holds, const char *what)
{
    if (!holds) {
        (void)fprintf(stderr, "floor: cannot %s\n", what);
        exit(1);
    }
}

/* With callbacks yajl decodes each string and delivers each token, as it must for any real use. */
static int on_text(void *context, const unsigned char *text, size_t len)
{
    (void)context, (void)text, (void)len;
    return 1;
}

static int on_message_begin(llhttp_t *http)
{
    static const yajl_callbacks callbacks = {.yajl_string = on_text, .yajl_map_key = on_text};
    struct side *side = http->data;
    side->json = yajl_alloc(&callbacks, NULL, NULL);
    yajl_config(side->json, yajl_dont_validate_strings, 1);
    return HPE_OK;
}

static int on_body(llhttp_t *http, const char *at, size_t len)
{
    struct side *side = http->data;
    require(yajl_parse(side->json, (const unsigned char *)at, len) == yajl_status_ok, "parse JSON");
    return HPE_OK;
}

static int on_message_end(llhttp_t *http)
{
    struct side *side = http->data;
    yajl_free(side->json);
    uv_buf_t bytes = {(char *)side->other->sends, strlen(side->other->sends)};
    require(uv_try_write((uv_stream_t *)&side->other->tcp, &bytes, 1) == (int)bytes.len, "write");
    return HPE_OK;
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    static char space[64 * 1024];
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(space, sizeof space);
}

static void on_read(uv_stream_t *stream, ssize_t got, const uv_buf_t *buffer)
{
    struct side *side = stream->data;
    if (got < 0)
        uv_read_stop(stream);
    else
        require(llhttp_execute(&side->http, buffer->base, (size_t)got) == HPE_OK, "parse HTTP");
}

static void open_side(struct side *side, struct side *other, llhttp_type_t reads, const char *sends)
{
    static const llhttp_settings_t settings = {
        .on_message_begin = on_message_begin, .on_body = on_body, .on_message_complete = on_message_end};
    uv_tcp_init(uv_default_loop(), &side->tcp);
    uv_tcp_nodelay(&side->tcp, true);
    llhttp_init(&side->http, reads, &settings);
    side->tcp.data = side->http.data = side;
    side->other = other;
    side->sends = sends;
}

static void on_connected(uv_connect_t *connect, int status)
{
    struct side *forge = connect->handle->data;
    require(status == 0, "reach the forge");
    uv_read_start((uv_stream_t *)&forge->tcp, on_allocate, on_read);
    uv_read_start((uv_stream_t *)&forge->other->tcp, on_allocate, on_read);
}

static void on_caller(uv_stream_t *listener, int status)
{
    struct {
        struct side caller, forge;
        uv_connect_t connect;
    } *pair = calloc(1, sizeof *pair);
    require(pair && status == 0, "take a connection");
    open_side(&pair->caller, &pair->forge, HTTP_REQUEST, response);
    open_side(&pair->forge, &pair->caller, HTTP_RESPONSE, request);
    require(uv_accept(listener, (uv_stream_t *)&pair->caller.tcp) == 0, "accept");
    uv_tcp_connect(&pair->connect, &pair->forge.tcp, (struct sockaddr *)&forge_address, on_connected);
}

static struct sockaddr_in loopback(const char *port)
{
    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", (int)strtol(port, NULL, 10), &address);
    return address;
}

int main(int argc, char **argv)
{
    require(argc == 4 && strchr(argv[3], ':'), "read the arguments");
    forge_address = loopback(argv[1]);
    struct sockaddr_in own_address = loopback(strchr(argv[3], ':') + 1);
    (void)snprintf(request, sizeof request, "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", argv[2]);
    (void)snprintf(response, sizeof response,
                   "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n" RESULT,
                   strlen(RESULT));
    uv_tcp_t listener;
    uv_tcp_init(uv_default_loop(), &listener);
    uv_tcp_bind(&listener, (struct sockaddr *)&own_address, 0);
    require(uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_caller) == 0, "listen");
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
