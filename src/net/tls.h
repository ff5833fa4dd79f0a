/* TLS over bytes in memory, for Mbed TLS 3.6 and 4.1. It does no I/O. */
#pragma once

#include "base/buf.h"
#include "crypto/crypto.h"
#include "net/failure.h"

/* What a session holds while it is idle, nearly all of it Mbed TLS's two record buffers. */
#define TLS_SESSION_BYTES (44 * KIB)

struct tls_options {
    bool server;
    const char *cert_file, *key_file; /* our own certificate, or NULL */
    const char *ca_file;              /* trusted roots, or NULL */
    bool system_roots;
    bool insecure;
};

/* Counts references: each session holds one. NULL on failure. */
struct tls_context *tls_context_new(const struct tls_options *options, struct net_failure *failure);
void tls_context_release(struct tls_context *context);

/* A server's certificate that was found to be trusted, and when. */
struct tls_trusted {
    unsigned char digest[SHA256_SIZE];
    int64_t checked_at;
};

/* What a client remembers of one server between connections. Zeroed is nothing; it outlives its sessions. */
struct tls_memory {
    struct mbedtls_ssl_session *ticket; /* always from a session with the certificate below */
    struct tls_trusted trusted;
    bool only_tls12;
};

void tls_memory_forget_ticket(struct tls_memory *memory);

/* `host` is borrowed. */
struct tls_session *tls_connect(struct tls_context *context, const char *host, struct tls_memory *memory);
struct tls_session *tls_accept(struct tls_context *context);
void tls_session_free(struct tls_session *session);
/* A client speaks first, at its first step. */
bool tls_is_client(const struct tls_session *session);
bool tls_is_secured(const struct tls_session *session);

enum tls_event {
    TLS_NEED_INPUT,
    TLS_SECURED, /* the handshake has just finished */
    TLS_DATA,
    TLS_ENDED, /* `failure` says why */
};

/* Consumes from `input` until there is an event. For TLS_DATA, `plain` is valid until any session's next step. */
enum tls_event tls_step(struct tls_session *session, struct str *input, struct str *plain, struct net_failure *failure);
bool tls_encrypt(struct tls_session *session, struct str plain);
/* Bytes for the peer, left by the two functions above. The caller empties it. */
struct buf *tls_output(struct tls_session *session);
