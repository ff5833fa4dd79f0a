/* POST /mcp: one message in, and its answer out as JSON or as an event stream. */
#include <inttypes.h>
#include <stdlib.h>

#include "auth/oauth/oauth.h"
#include "crypto/crypto.h"
#include "transport/http_endpoints.h"

#define JSON_TYPE "application/json"
#define EVENTS_TYPE "text/event-stream"

enum { SESSION_ID_BYTES = 16 };
/* A session's id ends in this if its client can ask the person. */
#define CAN_ELICIT "-e"

/* The forms of reply that the client takes. One that merely tolerates a stream gets none for keep-alives alone. */
struct accepted {
    bool json, events, names_events;
};

/* It is freed when both the work and the HTTP exchange are over, which can happen in either order. */
struct message {
    struct list link;          /* in the transport's messages while it is worked on */
    struct list arriving_link; /* of one that was announced, until it has been parsed */
    struct http_transport *transport;
    struct admission *admission;
    struct server_exchange *http; /* NULL once it is gone */
    struct mcp_parsing *parsing;  /* of a long body, before the work begins */
    struct mcp_exchange *work;
    struct accepted accepted;
    struct ttl_entry *in_flight; /* the caller's, while this message counts in it */
    int64_t weight;
    int64_t charged; /* what its text, and later its parsed form, counts towards the cap on buffered bytes */
    uint64_t started;
    bool streaming;
    struct timer keep_alive;
};

static struct str media_type(struct str value)
{
    return str_trim(str_cut(&value, ';'));
}

static struct accepted read_accept(const struct http_headers *headers)
{
    struct accepted accepted = {0};
    bool stated = false;
    for (struct str lines = buf_str(&headers->lines), list; http_header_next(&lines, "accept", &list);) {
        while (list.len > 0) {
            struct str type = media_type(str_cut(&list, ','));
            bool any = str_is(type, "*/*");
            stated = true;
            accepted.json |= any || str_is_nocase(type, JSON_TYPE) || str_is_nocase(type, "application/*");
            accepted.names_events |= str_is_nocase(type, EVENTS_TYPE);
            accepted.events |= any || accepted.names_events || str_is_nocase(type, "text/*");
        }
    }
    return stated ? accepted : (struct accepted){.json = true, .events = true};
}

static void send_piece(struct message *message, struct str piece);
static void cancel(struct message *message);

/* A subscription never ends by itself, so this is where it learns that its token has. */
static void on_silence(void *context)
{
    struct message *message = context;
    if (!admission_is_revoked(message->admission)) {
        send_piece(message, STR(": keep-alive\n\n"));
        return;
    }
    if (message->streaming)
        http_stream_end(message->http);
    else
        admission_reject(message->admission, "The token expired or was revoked during the call, which was cancelled");
    cancel(message);
}

static void await_silence(struct message *message)
{
    int64_t seconds = auth_config(&message->transport->auth)->limits.keep_alive_seconds;
    timer_start(&message->keep_alive, (uint64_t)seconds * 1000, on_silence, message);
}

static void send_piece(struct message *message, struct str piece)
{
    if (!message->streaming) {
        http_add_header(message->http, "X-Accel-Buffering", "no");
        http_stream_begin(message->http, EVENTS_TYPE);
        message->streaming = true;
    }
    http_stream_send(message->http, piece);
    await_silence(message);
}

static void send_event(void *context, struct str json)
{
    struct message *message = context;
    if (!message->http || !message->accepted.events)
        return;
    struct buf event = {0};
    buf_add(&event, STR("event: message\ndata: "));
    buf_add(&event, json);
    buf_add(&event, STR("\n\n"));
    send_piece(message, buf_str(&event));
    buf_free(&event);
}

static void send_answer(struct message *message, const struct mcp_answer *answer)
{
    struct server_exchange *http = message->http;
    bool has_body = answer->message.len > 0;
    /* The id only scopes cancellations, together with the caller, and recalls that one capability. Nothing is stored,
     * so any daemon can take it. */
    if (answer->initialized && !message->streaming) {
        struct buf *id = arena_buf(&http->arena);
        crypto_add_random_hex(id, SESSION_ID_BYTES);
        buf_add_cstr(id, answer->can_elicit ? CAN_ELICIT : "");
        http_add_header(http, "Mcp-Session-Id", buf_cstr(id));
    }
    if (!message->streaming && (message->accepted.json || answer->http_status != HTTP_STATUS_OK)) {
        http_respond(http, answer->http_status, has_body ? JSON_TYPE : NULL, answer->message);
        return;
    }
    if (has_body)
        send_event(message, answer->message);
    http_stream_end(http);
}

static void charge(struct message *message, size_t bytes)
{
    if (message->transport->http)
        http_server_charge(message->transport->http, (int64_t)bytes - message->charged);
    message->charged = (int64_t)bytes;
}

static void end_work(struct message *message)
{
    struct http_transport *transport = message->transport;
    list_remove(&message->link);
    timer_free(&message->keep_alive);
    if (message->in_flight && (message->in_flight->count -= message->weight) == 0)
        ttl_map_remove(&transport->in_flight, message->in_flight);
    metrics_count_duration(&transport->metrics, loop_now() - message->started);
    charge(message, 0);
    http_transport_check_soon(transport);
    if (!message->http)
        free(message);
}

static void on_answer(void *context, const struct mcp_answer *answer)
{
    struct message *message = context;
    if (message->http)
        send_answer(message, answer);
    end_work(message);
}

static void cancel(struct message *message)
{
    mcp_exchange_cancel(message->work);
    end_work(message);
}

void messages_cancel_all(struct http_transport *transport)
{
    list_each (link, &transport->messages)
        cancel(CONTAINER_OF(link, struct message, link));
}

/* In the handshake era a lost connection is no cancellation: the work goes on, and its answer is dropped. */
static void on_exchange_gone(void *context)
{
    struct message *message = context;
    message->http = NULL;
    timer_free(&message->keep_alive);
    list_remove(&message->arriving_link);
    if (message->parsing) {
        mcp_parsing_cancel(message->parsing);
        charge(message, 0);
    }
    if (!message->link.next)
        free(message);
    else if (mcp_exchange_is_modern(message->work))
        cancel(message);
}

static int64_t count_requests(const struct json *root)
{
    int64_t count = json_get(root, "id") && json_get(root, "method");
    json_each (member, json_is(root, JSON_ARRAY) ? root : NULL)
        count += json_get(member, "id") && json_get(member, "method");
    return count;
}

/* Whether its head says that it is long. Such a message is given room, or refused, before its body is read. */
static bool is_announced(const struct message *message)
{
    return message->http->request->length >= (int64_t)MCP_LONG_MESSAGE;
}

/* Once half of the room is taken or promised, a caller whose messages hold a quarter of it gets no more. */
static bool holds_too_much(const struct message *message)
{
    struct http_transport *transport = message->transport;
    const char *caller = message->admission->caller.name;
    const struct ttl_entry *running = ttl_map_find(&transport->in_flight, str_of(caller));
    int64_t room = auth_config(&transport->auth)->limits.http.buffered_bytes, held = 0;
    int64_t taken = (int64_t)http_server_statistics(transport->http)->buffered_bytes;
    list_each (link, &transport->arriving) {
        const struct message *other = CONTAINER_OF(link, struct message, arriving_link);
        const struct http_incoming *request = other->http->request;
        taken += other->parsing ? 0 : request->length - (int64_t)request->body.len;
        held += strcmp(other->admission->caller.name, caller) == 0 ? request->length : 0;
    }
    if (taken <= room / 2)
        return false;
    list_each (link, &transport->messages) {
        const struct message *other = CONTAINER_OF(link, struct message, link);
        if (running && other->in_flight == running)
            held += other->charged;
    }
    return held > room / 4;
}

static void refuse_greedy(struct message *message)
{
    http_refuse_for(message->http, HTTP_STATUS_TOO_MANY_REQUESTS, 1,
                    "This caller's calls in flight hold too much memory");
}

/* A batch weighs as much as its requests, and a cancellation passes even at the cap. False after refusing the
 * message. */
static bool take_capacity(struct message *message, const struct json *root)
{
    struct http_transport *transport = message->transport;
    struct str caller = str_of(message->admission->caller.name);
    const struct ttl_entry *running = ttl_map_find(&transport->in_flight, caller);
    int64_t most = auth_config(&transport->auth)->limits.calls_in_flight, room = most - (running ? running->count : 0);
    message->weight = count_requests(root);
    if (message->weight == 0)
        return true;
    if (!is_announced(message) && holds_too_much(message)) {
        refuse_greedy(message);
        return false;
    }
    if (message->weight > room) {
        http_refuse_for(
            message->http, HTTP_STATUS_TOO_MANY_REQUESTS, 1,
            arena_printf(&message->http->arena, "At most %" PRId64 " calls may be in flight at once", most));
        return false;
    }
    if (message->weight > 1 && !admission_spend(message->admission, message->weight - 1))
        return false;
    message->in_flight = ttl_map_get(&transport->in_flight, caller, TTL_FOREVER);
    message->in_flight->count += message->weight;
    return true;
}

static void on_parsed(void *context, struct mcp_message parsed)
{
    static const struct mcp_channel channel = {send_event, on_answer};
    struct message *message = context;
    struct http_transport *transport = message->transport;
    struct server_exchange *http = message->http;
    const struct http_headers *headers = &http->request->headers;
    struct str session = http_header(headers, "mcp-session-id");
    message->parsing = NULL;
    list_remove(&message->arriving_link);
    charge(message, 0);
    if (!oauth_scope_covers(message->admission, parsed.root) || !take_capacity(message, parsed.root)) {
        arena_free(&parsed.arena);
        return;
    }
    struct mcp_headers routing = {http_header(headers, "mcp-protocol-version"), http_header(headers, "mcp-method"),
                                  http_header(headers, "mcp-name")};
    struct mcp_peer peer = {&message->admission->caller, session.len > 0 ? arena_cstr(&http->arena, session) : NULL,
                            &routing, .can_elicit = message->accepted.events && str_ends(session, CAN_ELICIT)};
    list_append(&transport->messages, &message->link);
    message->started = loop_now();
    message->work = mcp_receive(transport->server, &peer, parsed, &channel, message);
    if (message->work)
        charge(message, mcp_exchange_size(message->work));
    if (message->work && message->accepted.names_events)
        await_silence(message);
    if (transport->draining)
        mcp_server_drain(transport->server);
}

static void on_body(void *context, struct server_exchange *http)
{
    struct message *message = context;
    struct buf text = http_take_body(http);
    if (text.len >= MCP_LONG_MESSAGE) {
        charge(message, text.len);
        message->parsing = mcp_parsing_start(text, on_parsed, message);
        return;
    }
    struct mcp_message parsed = mcp_message_parse(buf_str(&text));
    buf_free(&text);
    on_parsed(message, parsed);
}

/* A long message is judged by its head, so that the bodies of those that will be refused do not fill the server. */
static void read_message(struct message *message)
{
    struct server_exchange *http = message->http;
    int64_t length = http->request->length, most = auth_config(message->admission->auth)->limits.message_bytes;
    if (is_announced(message) && length <= most) {
        if (holds_too_much(message)) {
            refuse_greedy(message);
            return;
        }
        list_append(&message->transport->arriving, &message->arriving_link);
    }
    http_read_body(http, (size_t)most, on_body, message);
}

void endpoint_mcp(void *context, struct admission *admission)
{
    struct server_exchange *http = admission->exchange;
    const struct http_headers *headers = &http->request->headers;
    struct accepted accepted = read_accept(headers);
    struct str type = http_header(headers, "content-type"), encoding = http_header(headers, "content-encoding");
    if (!type.data || !str_is_nocase(media_type(type), JSON_TYPE)) {
        http_refuse(http, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE, "Content-Type must be " JSON_TYPE);
    } else if (encoding.len > 0 && !str_is_nocase(encoding, "identity")) {
        http_refuse(http, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE, "The body must not be compressed");
    } else if (!accepted.json && !accepted.events) {
        http_refuse(http, HTTP_STATUS_NOT_ACCEPTABLE, "Accept must allow " JSON_TYPE " or " EVENTS_TYPE);
    } else if (!accepted.events && str_is(http_header(headers, "mcp-method"), "subscriptions/listen")) {
        http_refuse(http, HTTP_STATUS_NOT_ACCEPTABLE, "A subscription needs an Accept that allows " EVENTS_TYPE);
    } else {
        struct message *message = NEW(struct message);
        *message = (struct message){.transport = context, .admission = admission, .http = http, .accepted = accepted};
        arena_on_free(&http->arena, on_exchange_gone, message);
        read_message(message);
    }
}
