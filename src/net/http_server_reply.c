/* What a handler does with an exchange: ask for the body, and reply. */
#include <ctype.h>
#include <stdio.h>
#include <time.h>

#include "net/http_server_connection.h"
#include "net/ip.h"

/* An unwanted body up to this size is skipped; a longer one costs the connection. */
#define MAX_SKIPPED (64 * KIB)

static bool expects_continue(const struct http_incoming *request)
{
    return request->is_http11 && str_is_nocase(http_header(&request->headers, "expect"), "100-continue");
}

void http_read_body(struct server_exchange *exchange, size_t limit,
                    void (*on_body)(void *context, struct server_exchange *exchange), void *context)
{
    struct served_request *served = served_of(exchange);
    if (exchange->request->length > (int64_t)limit) {
        http_refuse(exchange, HTTP_STATUS_PAYLOAD_TOO_LARGE,
                    arena_printf(&exchange->arena, "The request's body is larger than %zu bytes", limit));
        return;
    }
    if (expects_continue(exchange->request))
        client_write(served->connection, STR("HTTP/1.1 100 Continue\r\n\r\n"), STR(""));
    served->parser.max_body = limit;
    served->on_body = on_body;
    served->context = context;
    client_enter(served->connection, PHASE_BODY);
}

struct buf http_take_body(struct server_exchange *exchange)
{
    struct served_request *served = served_of(exchange);
    struct buf body = served->parser.request.body;
    served->parser.request.body = (struct buf){0};
    client_count_buffered(served->connection);
    return body;
}

struct in6_addr http_peer(const struct server_exchange *exchange)
{
    struct sockaddr_storage address = {0};
    stream_peer(served_of(exchange)->connection->stream, &address);
    return ip_of_socket(&address);
}

void http_add_header(struct server_exchange *exchange, const char *name, const char *value)
{
    struct buf *lines = &served_of(exchange)->reply_headers;
    buf_add_cstr(lines, name);
    buf_add(lines, STR(": "));
    for (; *value; value++)
        buf_add(lines, iscntrl((unsigned char)*value) ? STR(" ") : (struct str){value, 1});
    buf_add(lines, STR("\r\n"));
}

static const char *date_now(void)
{
    static char text[32];
    static time_t formatted;
    struct tm fields;
    time_t now = time(NULL);
    if (now != formatted)
        (void)strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &fields));
    formatted = now;
    return text;
}

static void decide_reuse(struct served_request *served)
{
    struct client_connection *connection = served->connection;
    const struct http_incoming *request = &served->parser.request;
    connection->last_request |= !request->keep_alive || !connection->server->listener;
    if (served->parser.reached == REQUEST_WHOLE)
        return;
    bool untouched = served->parser.reached == REQUEST_HEAD && !served->on_body;
    if (untouched && request->length == 0)
        return;
    if (untouched && !connection->last_request && (uint64_t)request->length <= MAX_SKIPPED &&
        !expects_continue(request))
        connection->skipping = (size_t)request->length;
    else
        connection->last_request = connection->must_linger = true;
}

/* "NOT_FOUND" becomes "Not Found". */
static void add_reason(struct buf *out, int status)
{
    const char *name = llhttp_status_name((llhttp_status_t)status);
    for (size_t i = 0; name[i]; i++) {
        bool capital = i == 0 || name[i - 1] == '_' || status == HTTP_STATUS_OK;
        buf_add_char(out, (char)(name[i] == '_' ? ' ' : capital ? name[i] : tolower(name[i])));
    }
}

static void send_head(struct server_exchange *exchange, int status, const char *type, struct str body)
{
    struct served_request *served = served_of(exchange);
    struct client_connection *connection = served->connection;
    decide_reuse(served);
    if (connection->last_request)
        http_add_header(exchange, "Connection", "close");
    if (type)
        http_add_header(exchange, "Content-Type", type);
    http_add_header(exchange, "Date", date_now());
    struct buf head = {0};
    buf_add(&head, STR("HTTP/1.1 "));
    buf_add_int(&head, status);
    buf_add_char(&head, ' ');
    add_reason(&head, status);
    buf_add(&head, STR("\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"));
    buf_add(&head, buf_str(&served->reply_headers));
    buf_add(&head, STR("\r\n"));
    connection->server->statistics.replies[status]++;
    client_write(connection, buf_str(&head), exchange->request->method == HTTP_HEAD ? STR("") : body);
    buf_free(&head);
}

void http_respond(struct server_exchange *exchange, int status, const char *type, struct str body)
{
    struct served_request *served = served_of(exchange);
    if (status != HTTP_STATUS_NO_CONTENT) {
        buf_add(&served->reply_headers, STR("Content-Length: "));
        buf_add_int(&served->reply_headers, (int64_t)body.len);
        buf_add(&served->reply_headers, STR("\r\n"));
    }
    send_head(exchange, status, type, body);
    client_enter(served->connection, PHASE_REPLIED);
}

void http_refuse(struct server_exchange *exchange, int status, const char *message)
{
    struct buf *body = arena_buf(&exchange->arena);
    served_of(exchange)->connection->server->handler->add_refusal(body, message);
    http_respond(exchange, status, "application/json", buf_str(body));
}

void http_refuse_for(struct server_exchange *exchange, int status, int64_t seconds, const char *message)
{
    http_add_header(exchange, "Retry-After", arena_printf(&exchange->arena, "%lld", (long long)seconds));
    http_refuse(exchange, status, message);
}

/* HTTP/1.0, which nginx speaks to its upstreams by default, has no chunks: there the connection's end ends the body. */
void http_stream_begin(struct server_exchange *exchange, const char *type)
{
    if (exchange->request->is_http11)
        http_add_header(exchange, "Transfer-Encoding", "chunked");
    send_head(exchange, HTTP_STATUS_OK, type, STR(""));
}

void http_stream_send(struct server_exchange *exchange, struct str piece)
{
    struct client_connection *connection = served_of(exchange)->connection;
    if (!exchange->request->is_http11) {
        client_write(connection, piece, STR(""));
        return;
    }
    char size[24];
    (void)snprintf(size, sizeof size, "%zx\r\n", piece.len);
    client_write(connection, str_of(size), piece);
    client_write(connection, STR("\r\n"), STR(""));
}

void http_stream_end(struct server_exchange *exchange)
{
    http_stream_send(exchange, STR(""));
    client_enter(served_of(exchange)->connection, PHASE_REPLIED);
}
