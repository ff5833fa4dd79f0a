/* One client's connection: requests one after another, each phase under its deadline.
 *
 *  idle --> head --> handler --> (body --> handler) --> replied --+--> (linger) --> close
 *   ^-------------------------------------------------------------+ */
#include "net/http_server_connection.h"

#include <stdlib.h>

enum { LINGER_MS = 2000 };
/* Reading goes on while a handler works, to see the client leave, but only this far. */
#define MAX_HELD (64 * KIB)
#define SMALL_BODY (64 * KIB)
/* Each stretch of a body has the whole stall deadline. */
#define BODY_STRETCH (256 * KIB)

static void advance(void *context);

void client_count_buffered(struct client_connection *connection)
{
    size_t body = connection->served ? connection->served->parser.request.body.len : 0;
    size_t buffered = body + connection->held.len + stream_queued(connection->stream) +
                      (connection->uses_tls ? TLS_SESSION_BYTES : 0);
    connection->server->statistics.buffered_bytes += buffered - connection->buffered;
    connection->buffered = buffered;
}

static void drop_request(struct client_connection *connection)
{
    struct served_request *served = connection->served;
    if (!served)
        return;
    connection->served = NULL;
    arena_free(&served->exchange.arena);
    http_request_parser_free(&served->parser);
    buf_free(&served->reply_headers);
    free(served);
}

void client_close(struct client_connection *connection)
{
    struct http_server *server = connection->server;
    drop_request(connection);
    server->statistics.connections--;
    server->statistics.buffered_bytes -= connection->buffered;
    list_remove(&connection->link);
    stream_close(connection->stream);
    timer_free(&connection->deadline);
    deferred_cancel(&connection->advancing);
    buf_free(&connection->held);
    free(connection);
    http_server_sweep_soon(server);
}

static void set_deadline(struct client_connection *connection);

static void on_deadline(void *context)
{
    struct client_connection *connection = context;
    if (connection->phase == PHASE_HEAD || connection->phase == PHASE_BODY)
        http_refuse(&connection->served->exchange, HTTP_STATUS_REQUEST_TIMEOUT, "The request arrived too slowly");
    else if (stream_queued(connection->stream) < connection->queued)
        set_deadline(connection);
    else
        client_close(connection);
}

static void set_deadline(struct client_connection *connection)
{
    const struct http_limits *limits = &connection->server->limits;
    int64_t ms = connection->phase == PHASE_IDLE     ? limits->idle_seconds * 1000
                 : connection->phase == PHASE_LINGER ? LINGER_MS
                                                     : limits->stall_seconds * 1000;
    connection->queued = stream_queued(connection->stream);
    client_count_buffered(connection);
    if (connection->phase == PHASE_HANDLER && connection->queued == 0)
        timer_stop(&connection->deadline);
    else
        timer_start(&connection->deadline, (uint64_t)ms, on_deadline, connection);
}

void client_enter(struct client_connection *connection, enum client_phase phase)
{
    struct http_server *server = connection->server;
    bool spare = phase == PHASE_IDLE || phase == PHASE_HEAD || phase == PHASE_LINGER;
    connection->phase = phase;
    list_remove(&connection->link);
    list_append(spare ? &server->spare : &server->busy, &connection->link);
    set_deadline(connection);
    if (phase == PHASE_BODY || phase == PHASE_REPLIED)
        loop_soon(&connection->advancing, advance, connection);
}

void client_write(struct client_connection *connection, struct str first, struct str second)
{
    size_t before = stream_queued(connection->stream);
    stream_write_pair(connection->stream, first, second);
    /* What is added while a deadline runs must neither put it off nor hide the reader's progress. */
    if (connection->queued > 0)
        connection->queued += stream_queued(connection->stream) - before;
    else if (stream_queued(connection->stream) > 0)
        set_deadline(connection);
    client_count_buffered(connection);
}

static void begin_request(struct client_connection *connection)
{
    struct served_request *served = connection->served = NEW(struct served_request);
    served->connection = connection;
    served->exchange.request = &served->parser.request;
    http_request_parser_init(&served->parser, (size_t)connection->server->limits.header_bytes);
    client_enter(connection, PHASE_HEAD);
}

static bool is_overloaded(struct client_connection *connection)
{
    const struct http_server *server = connection->server;
    client_count_buffered(connection);
    /* The last sixteenth of the room is for small requests. */
    size_t room = (size_t)server->limits.buffered_bytes;
    bool is_large = connection->served->parser.request.body.len > SMALL_BODY;
    return server->statistics.buffered_bytes > (is_large ? room - room / 16 : room) ||
           (connection->phase == PHASE_HEAD && server->statistics.connections > (size_t)server->limits.connections &&
            connection->last_request);
}

/* False once the parser has used up the input. */
static bool parse(struct client_connection *connection, struct str *input)
{
    struct served_request *served = connection->served;
    struct http_request_parser *parser = &served->parser;
    size_t stretches = parser->request.body.len / BODY_STRETCH;
    enum request_event event = http_request_parser_feed(parser, input);
    if (event == REQUEST_REFUSED) {
        http_refuse(&served->exchange, parser->status, parser->cause);
    } else if (parser->reached != REQUEST_NEEDS_INPUT && is_overloaded(connection)) {
        connection->last_request = true;
        http_refuse_for(&served->exchange, HTTP_STATUS_SERVICE_UNAVAILABLE, 1, "The server is full; try again");
    } else if (event == REQUEST_HEAD) {
        client_enter(connection, PHASE_HANDLER);
        connection->server->handler->on_head(connection->server->context, &served->exchange);
    } else if (event == REQUEST_WHOLE) {
        client_enter(connection, PHASE_HANDLER);
        served->on_body(served->context, &served->exchange);
    } else {
        if (parser->request.body.len / BODY_STRETCH > stretches)
            set_deadline(connection);
        return false;
    }
    return true;
}

/* Returns the input that cannot be used yet. */
static struct str consume(struct client_connection *connection, struct str input)
{
    if (connection->phase == PHASE_IDLE) {
        size_t skipped = MIN(connection->skipping, input.len);
        connection->skipping -= skipped;
        input = str_skip(input, skipped);
        if (input.len > 0)
            begin_request(connection);
    }
    while ((connection->phase == PHASE_HEAD || connection->phase == PHASE_BODY) && parse(connection, &input))
        continue;
    return connection->must_linger ? STR("") : input;
}

/* Anybody can send requests ahead of a reply, so those get only half of the room. Past it the reply is the last. */
static bool is_too_far_ahead(const struct client_connection *connection, struct str input)
{
    const struct http_server *server = connection->server;
    bool awaits_reply = connection->phase == PHASE_HANDLER
                            ? connection->served->parser.reached == REQUEST_WHOLE
                            : connection->phase == PHASE_REPLIED && stream_queued(connection->stream) > 0;
    return awaits_reply && input.len > 0 &&
           server->statistics.buffered_bytes + input.len > (size_t)server->limits.buffered_bytes / 2;
}

static void hold(struct client_connection *connection, struct str input)
{
    if (is_too_far_ahead(connection, input)) {
        buf_free(&connection->held);
        connection->last_request = connection->must_linger = true;
    } else {
        buf_add(&connection->held, input);
    }
    client_count_buffered(connection);
    stream_pause(connection->stream, connection->held.len > MAX_HELD);
}

static void advance(void *context)
{
    struct client_connection *connection = context;
    if (connection->phase == PHASE_REPLIED) {
        drop_request(connection);
        client_count_buffered(connection);
        if (stream_queued(connection->stream) > 0)
            return;
        if (!connection->must_linger && (connection->last_request || !connection->server->listener)) {
            client_close(connection);
            return;
        }
        client_enter(connection, connection->must_linger ? PHASE_LINGER : PHASE_IDLE);
    }
    struct buf held = connection->held;
    connection->held = (struct buf){0};
    hold(connection, consume(connection, buf_str(&held)));
    buf_free(&held);
}

static void on_data(void *context, struct str bytes)
{
    struct client_connection *connection = context;
    hold(connection, connection->held.len > 0 ? bytes : consume(connection, bytes));
}

static void on_drained(void *context)
{
    client_enter(context, ((struct client_connection *)context)->phase);
}

static void on_end(void *context, const struct net_failure *failure)
{
    (void)failure;
    client_close(context);
}

void client_accept(struct http_server *server, struct uv_stream_s *listener)
{
    static const struct stream_handler handler = {.on_data = on_data, .on_drained = on_drained, .on_end = on_end};
    struct client_connection *connection = NEW(struct client_connection);
    connection->server = server;
    connection->stream = stream_accept(listener, &handler, connection);
    if (!connection->stream) {
        free(connection);
        return;
    }
    connection->uses_tls = server->tls != NULL;
    if (server->tls)
        stream_start_tls(connection->stream, tls_accept(server->tls));
    /* One past the cap is let in to be told so. It is spare, so the next to come takes its place. */
    connection->last_request = ++server->statistics.connections > (size_t)server->limits.connections;
    client_enter(connection, PHASE_IDLE);
}
