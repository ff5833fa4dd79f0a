/* A byte stream on the loop: a socket, pipe or terminal, with or without TLS.
 * No callback runs inside a call to these functions, and any of them may be called from a callback. */
#pragma once

#include "net/tls.h"

struct sockaddr;
struct sockaddr_storage;
struct uv_stream_s;

struct stream_handler {
    void (*on_ready)(void *context); /* connected, or secured; optional */
    /* The bytes are gone when this returns. */
    void (*on_data)(void *context, struct str bytes);
    void (*on_drained)(void *context); /* writes that had to queue have all left; optional */
    /* At most once. The owner still closes the stream, and after NET_CLOSED may first write more. */
    void (*on_end)(void *context, const struct net_failure *failure);
};

struct stream *stream_connect(const struct sockaddr *address, const struct stream_handler *handler, void *context);
/* NULL when the connection is gone already. */
struct stream *stream_accept(struct uv_stream_s *listener, const struct stream_handler *handler, void *context);
/* Takes over a pipe, socket or terminal. NULL for anything else, such as a file. It is read only if there is on_data.
 */
struct stream *stream_open(int descriptor, const struct stream_handler *handler, void *context);
void stream_set_handler(struct stream *stream, const struct stream_handler *handler, void *context);
/* The stream owns the session from here on. */
void stream_start_tls(struct stream *stream, struct tls_session *session);
bool stream_peer(const struct stream *stream, struct sockaddr_storage *address);

/* Copies what cannot be sent at once. A failure arrives through on_end. */
void stream_write(struct stream *stream, struct str bytes);
/* Two runs of bytes in one system call. */
void stream_write_pair(struct stream *stream, struct str first, struct str second);
size_t stream_queued(const struct stream *stream);
/* Bytes that were already read, 64 KiB at most, still arrive after a pause. */
void stream_pause(struct stream *stream, bool paused);
/* While much more is to come, small pieces are read together, at the price of a millisecond's delay. */
void stream_expect_more(struct stream *stream, bool expects_more);
/* Whether the process may exit while this stream is open. */
void stream_background(struct stream *stream, bool background);
/* Drops queued writes. No callback runs afterwards. NULL is allowed. */
void stream_close(struct stream *stream);
