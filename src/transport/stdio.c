#include "transport/stdio.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json_outline.h"
#include "base/loop.h"
#include "net/stream.h"

/* Past either, no more input is read until the client or the forge has caught up. */
enum { MAX_IN_FLIGHT = 4096 };
#define MAX_QUEUED_OUTPUT MIB

struct stdio_transport {
    struct mcp_server *server;
    struct mcp_listener listener;
    struct stream *input, *output; /* NULL for a file */
    struct deferred reading_file, updating;
    struct buf line;
    struct json_outline *oversized; /* in place of the line, once that has passed the limit */
    struct list messages;
    size_t in_flight;
    enum mcp_version negotiated;
    bool can_elicit, input_ended, aborted;
    void (*on_closed)(void *context);
    void *context;
};

struct message {
    struct list link;
    struct stdio_transport *transport;
    struct mcp_exchange *exchange;
};

static void update(void *context);

static void update_soon(void *context)
{
    struct stdio_transport *transport = context;
    loop_soon(&transport->updating, update, transport);
}

void stdio_abort(struct stdio_transport *transport)
{
    transport->aborted = true;
    update_soon(transport);
}

static void send_line(struct stdio_transport *transport, struct str message)
{
    if (transport->output)
        stream_write_pair(transport->output, message, STR("\n"));
    else if (fwrite(message.data, 1, message.len, stdout) != message.len || putchar('\n') == EOF || fflush(stdout) != 0)
        stdio_abort(transport);
}

static void send_unsolicited(struct mcp_listener *listener, struct str message)
{
    send_line(CONTAINER_OF(listener, struct stdio_transport, listener), message);
}

static void on_notification(void *context, struct str text)
{
    send_line(((struct message *)context)->transport, text);
}

static void forget(struct message *message)
{
    message->transport->in_flight--;
    list_remove(&message->link);
    free(message);
}

static void on_answer(void *context, const struct mcp_answer *answer)
{
    struct stdio_transport *transport = ((struct message *)context)->transport;
    if (answer->message.len > 0)
        send_line(transport, answer->message);
    if (answer->initialized)
        transport->can_elicit = answer->can_elicit;
    if (answer->initialized && !transport->listener.link.next)
        list_append(&transport->server->listeners, &transport->listener.link);
    forget(context);
    update_soon(transport);
}

static void receive_line(struct stdio_transport *transport, struct str line)
{
    static const struct mcp_channel channel = {on_notification, on_answer};
    if (str_trim(line).len == 0)
        return;
    struct message *message = NEW(struct message);
    message->transport = transport;
    list_append(&transport->messages, &message->link);
    transport->in_flight++;
    struct mcp_peer peer = {&caller_operator, "stdio", .negotiated = &transport->negotiated,
                            .can_elicit = transport->can_elicit && !transport->input_ended};
    struct mcp_exchange *exchange = mcp_receive(transport->server, &peer, mcp_message_parse(line), &channel, message);
    if (exchange)
        message->exchange = exchange;
}

/* The id may be anywhere in the message. The official TypeScript client puts it last. */
static void add_oversized(struct stdio_transport *transport, struct str part)
{
    if (!transport->oversized)
        transport->oversized = NEW(struct json_outline);
    json_outline_feed(transport->oversized, buf_str(&transport->line));
    json_outline_feed(transport->oversized, part);
    buf_free(&transport->line);
}

static void refuse_oversized(struct stdio_transport *transport)
{
    struct arena arena = {0};
    struct buf *refusal = arena_buf(&arena);
    mcp_add_refusal_of(refusal, json_outline_parse(transport->oversized, &arena),
                       "The message is larger than 16 MiB, and was dropped");
    send_line(transport, buf_str(refusal));
    arena_free(&arena);
    free(transport->oversized);
    transport->oversized = NULL;
}

static void on_input(void *context, struct str bytes)
{
    struct stdio_transport *transport = context;
    while (bytes.len > 0 && !transport->input_ended) {
        size_t available = bytes.len;
        struct str part = str_cut(&bytes, '\n');
        bool ends_line = part.len < available;
        if (transport->oversized || transport->line.len + part.len > MCP_MAX_MESSAGE) {
            add_oversized(transport, part);
            if (ends_line)
                refuse_oversized(transport);
        } else if (ends_line && transport->line.len == 0) {
            receive_line(transport, part);
        } else {
            buf_add(&transport->line, part);
            if (ends_line) {
                receive_line(transport, buf_str(&transport->line));
                buf_free(&transport->line);
            }
        }
    }
    update_soon(transport);
}

void stdio_drain(struct stdio_transport *transport)
{
    transport->input_ended = true;
    mcp_server_drain(transport->server);
    update_soon(transport);
}

static void on_input_end(void *context, const struct net_failure *failure)
{
    (void)failure;
    on_input(context, STR("\n"));
    stdio_drain(context);
}

static void on_output_end(void *context, const struct net_failure *failure)
{
    (void)failure;
    stdio_abort(context);
}

/* A file never blocks, and cannot be polled. */
static void read_file(void *transport)
{
    char space[16 * KIB];
    ssize_t got = read(STDIN_FILENO, space, sizeof space);
    if (got > 0)
        on_input(transport, (struct str){space, (size_t)got});
    else
        on_input_end(transport, NULL);
}

static void close_transport(struct stdio_transport *transport)
{
    list_each (link, &transport->messages) {
        struct message *message = CONTAINER_OF(link, struct message, link);
        mcp_exchange_cancel(message->exchange);
        forget(message);
    }
    list_remove(&transport->listener.link);
    deferred_cancel(&transport->reading_file);
    deferred_cancel(&transport->updating);
    stream_close(transport->input);
    stream_close(transport->output);
    buf_free(&transport->line);
    free(transport->oversized);
    struct stdio_transport closed = *transport;
    free(transport);
    closed.on_closed(closed.context);
}

static void update(void *context)
{
    struct stdio_transport *transport = context;
    size_t queued = transport->output ? stream_queued(transport->output) : 0;
    bool paused = transport->input_ended || transport->in_flight >= MAX_IN_FLIGHT || queued > MAX_QUEUED_OUTPUT;
    if (transport->aborted || (transport->input_ended && transport->in_flight == 0 && queued == 0))
        close_transport(transport);
    else if (transport->input)
        stream_pause(transport->input, paused);
    else if (!paused && !deferred_is_pending(&transport->reading_file))
        loop_yield(&transport->reading_file, read_file, transport);
}

struct stdio_transport *stdio_start(struct mcp_server *server, void (*on_closed)(void *context), void *context)
{
    static const struct stream_handler input_handler = {.on_data = on_input, .on_end = on_input_end};
    static const struct stream_handler output_handler = {.on_drained = update_soon, .on_end = on_output_end};
    struct stdio_transport *transport = NEW(struct stdio_transport);
    *transport = (struct stdio_transport){
        server, {.send = send_unsolicited}, .negotiated = MCP_2025_11_25, .on_closed = on_closed, .context = context};
    list_init(&transport->messages);
    transport->input = stream_open(STDIN_FILENO, &input_handler, transport);
    transport->output = stream_open(STDOUT_FILENO, &output_handler, transport);
    update_soon(transport);
    return transport;
}
