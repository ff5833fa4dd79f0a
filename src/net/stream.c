#include "net/stream.h"

#include <stdlib.h>
#include <uv.h>

#include "base/loop.h"

/* A stream that has read this much since it last wrote waits among the loop's other long work, of which one slice runs
 * in each turn. So many downloads at once delay a small call no more than one does. */
#define SLICE_BYTES (256 * KIB)
/* Forgejo and Gitea send a long reply 4 KiB at a time, and being woken for a piece costs as much as parsing it. So
 * after a read that is this small, a stream that expects more lets it gather for a moment. */
#define SMALL_READ (32 * KIB)
enum { GATHER_MS = 1 };

struct stream {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
        uv_tty_t tty;
    } uv;
    const struct stream_handler *handler;
    void *context;
    struct tls_session *tls;
    struct list handshake_link; /* while it waits for its turn */
    struct buf handshake_input;
    struct deferred failing, resuming;
    struct timer gathering;
    int error;
    size_t read_in_slice;
    bool connecting, paused, ended, closed, expects_more, is_gathering;
};

struct queued_write {
    uv_write_t uv;
    char bytes[];
};

/* Callbacks consume what was read before the next read, so all streams share this. */
static char read_space[64 * KIB];

/* A step of a TLS handshake takes milliseconds, so each turn of the loop runs one, and other work goes on between. */
static struct list waiting_handshakes = {&waiting_handshakes, &waiting_handshakes};
static struct deferred next_handshake;

static void update_reading(struct stream *stream);
static void resume_after_turn(void *context);

static void end(struct stream *stream, const struct net_failure *failure)
{
    if (stream->ended || stream->closed)
        return;
    stream->ended = true;
    update_reading(stream);
    stream->handler->on_end(stream->context, failure);
}

static void end_with_error(void *context)
{
    struct stream *stream = context;
    struct net_failure failure;
    if (stream->error == UV_EOF)
        net_fail(&failure, NET_CLOSED, "the connection was closed");
    else
        net_fail(&failure, stream->connecting ? NET_CONNECT : NET_RESET, "%s", uv_strerror(stream->error));
    end(stream, &failure);
}

static void check(struct stream *stream, int status)
{
    if (status >= 0 || stream->error || stream->closed)
        return;
    stream->error = status;
    update_reading(stream);
    loop_soon(&stream->failing, end_with_error, stream);
}

static void on_written(uv_write_t *request, int status)
{
    struct stream *stream = CONTAINER_OF(request->handle, struct stream, uv);
    free(CONTAINER_OF(request, struct queued_write, uv));
    check(stream, status);
    if (!stream->closed && stream_queued(stream) == 0 && stream->handler->on_drained)
        stream->handler->on_drained(stream->context);
}

static void send_bytes(struct stream *stream, struct str first, struct str second)
{
    size_t len = first.len + second.len;
    if (len == 0)
        return;
    /* The next request on a connection must not wait for the turn that the end of a download was given. */
    if (deferred_is_pending(&stream->resuming))
        loop_soon(&stream->resuming, resume_after_turn, stream);
    else
        stream->read_in_slice = 0;
    uv_buf_t parts[] = {uv_buf_init((char *)first.data, (unsigned)first.len),
                        uv_buf_init((char *)second.data, (unsigned)second.len)};
    int written = uv_try_write(&stream->uv.stream, parts, second.len > 0 ? 2 : 1);
    if (written < 0 && written != UV_EAGAIN) {
        check(stream, written);
        return;
    }
    size_t sent = (size_t)MAX(written, 0);
    if (sent == len)
        return;
    second = str_skip(second, sent - MIN(sent, first.len));
    first = str_skip(first, sent);
    struct queued_write *queued = must(malloc(sizeof *queued + len - sent));
    if (first.len > 0)
        memcpy(queued->bytes, first.data, first.len);
    if (second.len > 0)
        memcpy(queued->bytes + first.len, second.data, second.len);
    uv_buf_t rest = uv_buf_init(queued->bytes, (unsigned)(len - sent));
    int status = uv_write(&queued->uv, &stream->uv.stream, &rest, 1, on_written);
    if (status < 0)
        free(queued);
    check(stream, status);
}

static void flush_tls(struct stream *stream)
{
    struct buf *output = tls_output(stream->tls);
    send_bytes(stream, buf_str(output), STR(""));
    buf_free(output);
}

void stream_write_pair(struct stream *stream, struct str first, struct str second)
{
    if (!stream->tls) {
        send_bytes(stream, first, second);
        return;
    }
    check(stream, tls_encrypt(stream->tls, first) && tls_encrypt(stream->tls, second) ? 0 : UV_EPROTO);
    flush_tls(stream);
}

void stream_write(struct stream *stream, struct str bytes)
{
    stream_write_pair(stream, bytes, STR(""));
}

size_t stream_queued(const struct stream *stream)
{
    return uv_stream_get_write_queue_size(&stream->uv.stream);
}

static void signal_ready(struct stream *stream)
{
    if (stream->handler->on_ready)
        stream->handler->on_ready(stream->context);
}

static void decrypt(struct stream *stream, struct str input)
{
    while (!stream->closed && !stream->ended) {
        struct str plain;
        struct net_failure failure;
        enum tls_event event = tls_step(stream->tls, &input, &plain, &failure);
        flush_tls(stream);
        if (event == TLS_NEED_INPUT)
            return;
        if (event == TLS_SECURED)
            signal_ready(stream);
        else if (event == TLS_DATA)
            stream->handler->on_data(stream->context, plain);
        else
            end(stream, &failure);
    }
}

static void run_next_handshake(void *unused)
{
    struct list *link = list_shift(&waiting_handshakes);
    if (!link)
        return;
    struct stream *stream = CONTAINER_OF(link, struct stream, handshake_link);
    loop_yield(&next_handshake, run_next_handshake, unused);
    update_reading(stream);
    decrypt(stream, buf_str(&stream->handshake_input));
    buf_free(&stream->handshake_input);
}

static void queue_handshake(struct stream *stream, struct str input)
{
    buf_add(&stream->handshake_input, input);
    /* Our own connections go first, so that a flood of strangers cannot hold up calls that were let in. */
    list_append(tls_is_client(stream->tls) ? waiting_handshakes.next : &waiting_handshakes, &stream->handshake_link);
    update_reading(stream);
    if (!deferred_is_pending(&next_handshake))
        loop_soon(&next_handshake, run_next_handshake, NULL);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *space)
{
    (void)handle;
    (void)suggested;
    *space = uv_buf_init(read_space, sizeof read_space);
}

static void resume_after_turn(void *context)
{
    struct stream *stream = context;
    stream->read_in_slice = 0;
    update_reading(stream);
}

static void resume_after_gathering(void *context)
{
    struct stream *stream = context;
    stream->is_gathering = false;
    update_reading(stream);
}

static void on_read(uv_stream_t *uv, ssize_t got, const uv_buf_t *space)
{
    struct stream *stream = CONTAINER_OF(uv, struct stream, uv);
    if (got <= 0) {
        check(stream, (int)got);
        return;
    }
    stream->read_in_slice += (size_t)got;
    if (stream->read_in_slice >= SLICE_BYTES) {
        update_reading(stream);
        loop_yield(&stream->resuming, resume_after_turn, stream);
    }
    struct str bytes = {space->base, (size_t)got};
    if (!stream->tls)
        stream->handler->on_data(stream->context, bytes);
    else if (tls_is_secured(stream->tls))
        decrypt(stream, bytes);
    else
        queue_handshake(stream, bytes);
    if (stream->expects_more && bytes.len < SMALL_READ && !stream->closed) {
        stream->is_gathering = true;
        update_reading(stream);
        timer_start(&stream->gathering, GATHER_MS, resume_after_gathering, stream);
    }
}

static void update_reading(struct stream *stream)
{
    if (stream->closed || stream->connecting || !stream->handler->on_data)
        return;
    if (stream->paused || stream->ended || stream->error || stream->handshake_link.next || stream->is_gathering ||
        stream->read_in_slice >= SLICE_BYTES)
        uv_read_stop(&stream->uv.stream);
    else
        uv_read_start(&stream->uv.stream, on_allocate, on_read);
}

void stream_pause(struct stream *stream, bool paused)
{
    stream->paused = paused;
    update_reading(stream);
}

void stream_expect_more(struct stream *stream, bool expects_more)
{
    stream->expects_more = expects_more;
}

void stream_set_handler(struct stream *stream, const struct stream_handler *handler, void *context)
{
    stream->handler = handler;
    stream->context = context;
}

static struct stream *tcp_stream(const struct stream_handler *handler, void *context)
{
    struct stream *stream = NEW(struct stream);
    stream_set_handler(stream, handler, context);
    uv_tcp_init(loop_get(), &stream->uv.tcp);
    uv_tcp_nodelay(&stream->uv.tcp, true);
    return stream;
}

static void on_connected(uv_connect_t *request, int status)
{
    struct stream *stream = CONTAINER_OF(request->handle, struct stream, uv);
    free(request);
    check(stream, status);
    if (status < 0 || stream->closed)
        return;
    stream->connecting = false;
    update_reading(stream);
    signal_ready(stream);
}

struct stream *stream_connect(const struct sockaddr *address, const struct stream_handler *handler, void *context)
{
    struct stream *stream = tcp_stream(handler, context);
    stream->connecting = true;
    uv_connect_t *request = NEW(uv_connect_t);
    int status = uv_tcp_connect(request, &stream->uv.tcp, address, on_connected);
    if (status < 0)
        free(request);
    check(stream, status);
    return stream;
}

struct stream *stream_accept(uv_stream_t *listener, const struct stream_handler *handler, void *context)
{
    struct stream *stream = tcp_stream(handler, context);
    if (uv_accept(listener, &stream->uv.stream) < 0) {
        stream_close(stream);
        return NULL;
    }
    update_reading(stream);
    return stream;
}

struct stream *stream_open(int descriptor, const struct stream_handler *handler, void *context)
{
    uv_handle_type type = uv_guess_handle(descriptor);
    if (type != UV_TTY && type != UV_NAMED_PIPE && type != UV_TCP)
        return NULL;
    struct stream *stream = NEW(struct stream);
    stream_set_handler(stream, handler, context);
    if (type != UV_TTY) {
        uv_pipe_init(loop_get(), &stream->uv.pipe, false);
        check(stream, uv_pipe_open(&stream->uv.pipe, descriptor));
    } else if (uv_tty_init(loop_get(), &stream->uv.tty, descriptor, 0) < 0) {
        free(stream);
        return NULL;
    }
    update_reading(stream);
    return stream;
}

void stream_start_tls(struct stream *stream, struct tls_session *session)
{
    stream->tls = session;
    if (tls_is_client(session))
        queue_handshake(stream, STR(""));
}

bool stream_peer(const struct stream *stream, struct sockaddr_storage *address)
{
    int len = sizeof *address;
    return uv_tcp_getpeername(&stream->uv.tcp, (struct sockaddr *)address, &len) == 0;
}

void stream_background(struct stream *stream, bool background)
{
    (background ? uv_unref : uv_ref)(&stream->uv.handle);
}

static void on_closed(uv_handle_t *handle)
{
    struct stream *stream = CONTAINER_OF(handle, struct stream, uv);
    tls_session_free(stream->tls);
    buf_free(&stream->handshake_input);
    free(stream);
}

void stream_close(struct stream *stream)
{
    if (!stream)
        return;
    stream->closed = true;
    list_remove(&stream->handshake_link);
    deferred_cancel(&stream->failing);
    deferred_cancel(&stream->resuming);
    timer_free(&stream->gathering);
    uv_close(&stream->uv.handle, on_closed);
}
