#include "net/http_pool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* Past the usual number, a request gets a connection only if its owner has fewer than the assured number. So one
     * owner's slow requests never make another wait. */
    USUAL_CONNECTIONS = 32,
    ASSURED_CONNECTIONS = 4,
    MAX_CONNECTIONS = 64,
    IDLE_MS = 60000,
    /* A server may close an idle connection just as a request arrives. A write cannot be repeated, so it only takes
     * a connection that was in use a moment ago. */
    FRESH_MS = 200,
    /* The unwanted rest of a reply is read, to save the connection, when it is this little and this quick. */
    DRAIN_BYTES = 64 * 1024,
    DRAIN_MS = 250,
    /* A request's body goes out in slices, so that a large one is neither copied whole nor encrypted in one step. */
    SLICE_BYTES = 256 * 1024,
    FILE_SLICE_BYTES = 64 * 1024,
    /* Between these sizes, a reply's pieces are gathered. The pauses would add up in a longer one. */
    GATHER_FROM_BYTES = 12 * 1024,
    GATHER_UNTIL_BYTES = 1024 * 1024,
};

struct http_connection {
    struct list link, idle_link;
    struct http_pool *pool;
    struct dial *dial; /* until there is a stream */
    struct stream *stream;
    struct http_attempt *attempt; /* NULL while dialing, idle or draining */
    struct http_reply_parser parser;
    struct timer timer;
    uint64_t idle_since;
    struct deferred sending;
    size_t unwritten; /* of the request's body */
    size_t unsent;    /* what the stream had queued when the timer was started */
    int64_t body_bytes, drain_until;
    bool reused, answered, paused;
};

static void dispatch(void *context);

static void dispatch_soon(struct http_pool *pool)
{
    if (pool->queue.waiting > 0)
        loop_soon(&pool->dispatching, dispatch, pool);
}

static struct http_attempt *detach(struct http_connection *connection)
{
    struct http_attempt *attempt = connection->attempt;
    if (attempt) {
        attempt->connection = NULL;
        fair_entry_remove(&attempt->entry);
    }
    connection->attempt = NULL;
    return attempt;
}

static void close_connection(struct http_connection *connection)
{
    struct http_pool *pool = connection->pool;
    detach(connection);
    if (connection->dial)
        dial_cancel(connection->dial);
    if (!connection->stream)
        pool->dialing_count--;
    stream_close(connection->stream);
    list_remove(&connection->link);
    list_remove(&connection->idle_link);
    timer_free(&connection->timer);
    deferred_cancel(&connection->sending);
    http_reply_parser_free(&connection->parser);
    free(connection);
    pool->connection_count--;
    dispatch_soon(pool);
}

static void fail_connection(struct http_connection *connection, struct net_failure *failure)
{
    struct http_attempt *attempt = connection->attempt;
    if (attempt)
        attempt->went_stale = connection->reused && !connection->answered && failure->fault == NET_RESET;
    close_connection(connection);
    failure->request_sent = true;
    if (attempt)
        attempt->handler->on_end(attempt, failure);
}

static void watch(struct http_connection *connection);

static void on_timeout(void *context)
{
    struct http_connection *connection = context;
    struct net_failure failure;
    if (connection->attempt && stream_queued(connection->stream) < connection->unsent)
        watch(connection);
    else
        fail_connection(connection,
                        net_fail(&failure, NET_TIMEOUT, "timed out: the server sent nothing for %" PRIu64 " s",
                                 connection->pool->timeout_ms / 1000));
}

static void start_timer(struct http_connection *connection, uint64_t delay_ms)
{
    timer_start(&connection->timer, delay_ms, on_timeout, connection);
    timer_background(&connection->timer);
}

static void watch(struct http_connection *connection)
{
    connection->unsent = stream_queued(connection->stream);
    if (connection->paused)
        timer_stop(&connection->timer);
    else
        start_timer(connection, connection->pool->timeout_ms);
}

static void set_paused(struct http_connection *connection, bool paused)
{
    connection->paused = paused;
    stream_pause(connection->stream, paused);
}

static void become_idle(struct http_connection *connection)
{
    set_paused(connection, false);
    stream_expect_more(connection->stream, false);
    stream_background(connection->stream, true);
    connection->idle_since = loop_now();
    start_timer(connection, IDLE_MS);
    list_append(&connection->pool->idle, &connection->idle_link);
    dispatch_soon(connection->pool);
}

static void complete(struct http_connection *connection)
{
    struct http_attempt *attempt = detach(connection);
    connection->reused = true;
    if (connection->parser.reusable && connection->unwritten == 0 && stream_queued(connection->stream) == 0)
        become_idle(connection);
    else
        close_connection(connection);
    if (attempt)
        attempt->handler->on_end(attempt, NULL);
}

static bool drain(struct http_connection *connection, int64_t length)
{
    detach(connection);
    set_paused(connection, false);
    connection->drain_until = connection->body_bytes + DRAIN_BYTES;
    start_timer(connection, DRAIN_MS);
    return length <= connection->drain_until;
}

static bool on_head(void *context, struct http_response *response)
{
    struct http_connection *connection = context;
    int64_t length = response->length;
    return connection->attempt->handler->on_head(connection->attempt, response) || drain(connection, length);
}

static bool on_body(void *context, struct str bytes)
{
    struct http_connection *connection = context;
    connection->body_bytes += (int64_t)bytes.len;
    stream_expect_more(connection->stream,
                       connection->body_bytes > GATHER_FROM_BYTES && connection->body_bytes < GATHER_UNTIL_BYTES);
    if (!connection->attempt)
        return connection->body_bytes <= connection->drain_until;
    return connection->attempt->handler->on_body(connection->attempt, bytes) ||
           drain(connection, connection->parser.response.length);
}

static void on_data(void *context, struct str bytes)
{
    struct http_connection *connection = context;
    struct net_failure failure;
    connection->answered = true;
    if (connection->idle_link.next)
        close_connection(connection);
    else if (!http_reply_parser_feed(&connection->parser, bytes))
        fail_connection(connection, net_fail(&failure, NET_PROTOCOL, "the reply is not valid HTTP: %.*s",
                                             STR_ARG(str_of(connection->parser.error))));
    else if (connection->parser.complete)
        complete(connection);
    else if (connection->attempt)
        watch(connection);
}

static void on_end(void *context, const struct net_failure *cause)
{
    struct http_connection *connection = context;
    struct net_failure failure = *cause;
    if (connection->attempt && cause->fault == NET_CLOSED)
        http_reply_parser_close(&connection->parser);
    if (connection->attempt && connection->parser.complete) {
        complete(connection);
        return;
    }
    if (cause->fault == NET_CLOSED || cause->fault == NET_RESET)
        net_fail(&failure, NET_RESET, "the connection was lost %s (%s)",
                 connection->answered ? "and the reply was cut off" : "before a reply came", cause->text);
    fail_connection(connection, &failure);
}

static struct http_attempt *next_waiting(const struct http_pool *pool)
{
    return CONTAINER_OF(fair_queue_next(&pool->queue), struct http_attempt, entry);
}

/* How many of the waiting requests may be sent now. */
static size_t count_startable(const struct http_pool *pool)
{
    size_t busy = pool->connection_count - pool->dialing_count;
    list_each (link, &pool->idle)
        busy--;
    size_t usual = MIN(pool->queue.waiting, USUAL_CONNECTIONS - MIN(busy, USUAL_CONNECTIONS));
    size_t assured = fair_queue_within_share(&pool->queue, ASSURED_CONNECTIONS);
    return MAX(usual, assured);
}

static void write_more(void *context);

static void write_more_later(void *context)
{
    struct http_connection *connection = context;
    if (connection->unwritten > 0 && stream_queued(connection->stream) == 0)
        loop_yield(&connection->sending, write_more, connection);
}

static void write_slice(struct http_connection *connection, struct str head, struct str slice)
{
    connection->unwritten -= slice.len;
    stream_write_pair(connection->stream, head, slice);
    watch(connection);
    write_more_later(connection);
}

static void write_from_file(struct http_connection *connection)
{
    const struct body_file *file = &connection->attempt->body_file;
    char space[FILE_SLICE_BYTES];
    struct net_failure failure;
    ssize_t len = pread(file->descriptor, space, MIN(sizeof space, connection->unwritten),
                        (off_t)(file->size - connection->unwritten));
    if (len > 0)
        write_slice(connection, STR(""), (struct str){space, (size_t)len});
    else
        fail_connection(connection, net_fail(&failure, NET_PROTOCOL, "the file to send could not be read"));
}

static void write_more(void *context)
{
    struct http_connection *connection = context;
    const struct http_attempt *attempt = connection->attempt;
    if (!attempt || connection->unwritten == 0)
        return;
    if (attempt->body_file.size > 0)
        write_from_file(connection);
    else
        write_slice(connection, STR(""),
                    str_head(str_skip(attempt->body, attempt->body.len - connection->unwritten), SLICE_BYTES));
}

static void begin(struct http_connection *connection, struct http_attempt *attempt)
{
    fair_entry_start(&attempt->entry);
    list_remove(&connection->idle_link);
    connection->attempt = attempt;
    attempt->connection = connection;
    connection->answered = false;
    connection->body_bytes = 0;
    http_reply_parser_reset(&connection->parser);
    stream_background(connection->stream, false);
    connection->unwritten = attempt->body.len + attempt->body_file.size;
    write_slice(connection, attempt->head, str_head(attempt->body, SLICE_BYTES));
}

static void on_dialed(void *context, struct stream *stream, const struct net_failure *failure)
{
    static const struct stream_handler handler = {.on_data = on_data, .on_drained = write_more_later, .on_end = on_end};
    struct http_connection *connection = context;
    struct http_pool *pool = connection->pool;
    connection->dial = NULL;
    if (stream) {
        pool->dialing_count--;
        connection->stream = stream;
        stream_set_handler(stream, &handler, connection);
        become_idle(connection);
        return;
    }
    close_connection(connection);
    /* One dial was for one request. When it was the last hope, the whole queue shares its fate. */
    size_t doomed = pool->connection_count == 0 ? pool->queue.waiting : pool->queue.waiting > pool->dialing_count;
    for (; doomed > 0 && pool->queue.waiting > 0; doomed--) {
        struct http_attempt *attempt = next_waiting(pool);
        fair_entry_remove(&attempt->entry);
        attempt->handler->on_end(attempt, failure);
    }
}

static void open_connection(struct http_pool *pool)
{
    static const struct http_reply_handler handler = {on_head, on_body};
    struct http_connection *connection = NEW(struct http_connection);
    connection->pool = pool;
    http_reply_parser_init(&connection->parser, &handler, connection);
    list_append(&pool->connections, &connection->link);
    pool->connection_count++;
    pool->dialing_count++;
    connection->dial = dial_start(&pool->destination, pool->timeout_ms, on_dialed, connection);
}

static void dispatch(void *context)
{
    struct http_pool *pool = context;
    size_t startable = count_startable(pool);
    for (struct list *link = pool->idle.prev; link != &pool->idle && startable > 0;) {
        struct http_connection *latest = CONTAINER_OF(link, struct http_connection, idle_link);
        link = link->prev;
        struct http_attempt *attempt = next_waiting(pool);
        if (attempt->is_write && loop_now() - latest->idle_since > FRESH_MS) {
            close_connection(latest);
        } else {
            begin(latest, attempt);
            startable--;
        }
    }
    while (pool->dialing_count < startable && pool->connection_count < MAX_CONNECTIONS)
        open_connection(pool);
    deferred_cancel(&pool->dispatching);
}

void http_pool_submit(struct http_pool *pool, struct http_attempt *attempt)
{
    attempt->went_stale = false;
    fair_queue_add(&pool->queue, &attempt->entry, attempt->owner);
    dispatch_soon(pool);
}

void http_attempt_pause(struct http_attempt *attempt, bool paused)
{
    if (!attempt->connection || attempt->connection->paused == paused)
        return;
    set_paused(attempt->connection, paused);
    watch(attempt->connection);
}

void http_attempt_cancel(struct http_attempt *attempt)
{
    fair_entry_remove(&attempt->entry);
    if (attempt->connection)
        close_connection(attempt->connection);
}

struct http_pool *http_pool_new(const struct url *origin, struct tls_context *tls, uint64_t timeout_ms,
                                struct net_failure *failure)
{
    struct http_pool *pool = NEW(struct http_pool);
    struct destination *destination = &pool->destination;
    pool->timeout_ms = timeout_ms;
    list_init(&pool->connections);
    list_init(&pool->idle);
    fair_queue_init(&pool->queue);
    destination->tls = tls;
    destination->url = (struct url){origin->secure, arena_cstr(&pool->arena, str_of(origin->host)), origin->port,
                                    arena_cstr(&pool->arena, str_of(origin->authority)), .target = "/"};
    if (!proxy_for(&pool->arena, origin, &destination->proxy, failure)) {
        http_pool_free(pool);
        return NULL;
    }
    const struct url *next_hop = destination->proxy ? &destination->proxy->url : &destination->url;
    dns_name_init(&destination->name, next_hop->host, next_hop->port);
    return pool;
}

void http_pool_free(struct http_pool *pool)
{
    list_each (link, &pool->connections)
        close_connection(CONTAINER_OF(link, struct http_connection, link));
    deferred_cancel(&pool->dispatching);
    list_remove(&pool->link);
    dns_name_free(&pool->destination.name);
    tls_memory_forget_ticket(&pool->destination.tls_memory);
    tls_context_release(pool->destination.tls);
    arena_free(&pool->arena);
    free(pool);
}
