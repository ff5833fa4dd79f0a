#include "net/tls.h"

#include <mbedtls/error.h>
#include <mbedtls/psa_util.h>
#include <mbedtls/ssl.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/timestamp.h"
#include "net/certificates.h"
#include "net/ip.h"
#include "net/trust.h"

/* For this long, a certificate that was found to be trusted is not checked again, and its sessions are resumed. */
enum { TRUST_SECONDS = 600 };
/* A record with an alert: the type, the version, the length, the level, and last the description. */
enum { ALERT_RECORD_BYTES = 7 };

struct tls_context {
    size_t references;
    mbedtls_ssl_config config, config_tls12;
    mbedtls_x509_crt certificate;
    mbedtls_pk_context key;
    struct arena arena;
    struct trust_roots roots;
    bool checks_peer;
};

struct tls_session {
    struct tls_context *context;
    struct tls_memory *memory; /* NULL in a server */
    const char *host;
    struct tls_trusted trusted;
    mbedtls_ssl_context ssl;
    struct str *input;
    struct buf output;
    size_t received;
    unsigned char first_bytes[ALERT_RECORD_BYTES];
    bool secured, only_tls12, sent_unreadable_certificate;
};

/* Only authenticated encryption with forward secrecy. Mbed TLS is quicker with ChaCha20 than with AES, even on
 * processors with AES instructions, and Go's servers choose it only when it comes first. */
static const int cipher_suites[] = {
    MBEDTLS_TLS1_3_CHACHA20_POLY1305_SHA256,
    MBEDTLS_TLS1_3_AES_128_GCM_SHA256,
    MBEDTLS_TLS1_3_AES_256_GCM_SHA384,
    MBEDTLS_TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
    MBEDTLS_TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
    MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
    MBEDTLS_TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
    MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
    MBEDTLS_TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
    0,
};

/* The hello carries a key for the first group alone, and a server that wants another costs a round trip. */
static const uint16_t groups[] = {
    MBEDTLS_SSL_IANA_TLS_GROUP_X25519,    MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1, MBEDTLS_SSL_IANA_TLS_GROUP_SECP384R1,
    MBEDTLS_SSL_IANA_TLS_GROUP_SECP521R1, MBEDTLS_SSL_IANA_TLS_GROUP_NONE,
};

/* PKCS#1 precedes PSS: under TLS 1.2 Mbed TLS offers PSS, then rejects the signature of a server that chooses it. */
static const uint16_t signature_algorithms[] = {
    MBEDTLS_TLS1_3_SIG_ECDSA_SECP256R1_SHA256, MBEDTLS_TLS1_3_SIG_ECDSA_SECP384R1_SHA384,
    MBEDTLS_TLS1_3_SIG_ECDSA_SECP521R1_SHA512, MBEDTLS_TLS1_3_SIG_RSA_PKCS1_SHA256,
    MBEDTLS_TLS1_3_SIG_RSA_PKCS1_SHA384,       MBEDTLS_TLS1_3_SIG_RSA_PKCS1_SHA512,
    MBEDTLS_TLS1_3_SIG_RSA_PSS_RSAE_SHA256,    MBEDTLS_TLS1_3_SIG_RSA_PSS_RSAE_SHA384,
    MBEDTLS_TLS1_3_SIG_RSA_PSS_RSAE_SHA512,    MBEDTLS_TLS1_3_SIG_NONE,
};

#if MBEDTLS_VERSION_MAJOR < 4
#define RANDOM_ARGUMENTS , mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE
#define CONFIGURE_VERSION(config)                                                                                      \
    (mbedtls_ssl_conf_rng(config RANDOM_ARGUMENTS),                                                                    \
     mbedtls_ssl_conf_tls13_enable_signal_new_session_tickets(config,                                                  \
                                                              MBEDTLS_SSL_TLS1_3_SIGNAL_NEW_SESSION_TICKETS_ENABLED))
#else
#define RANDOM_ARGUMENTS
#define CONFIGURE_VERSION(config) ((void)0)
#endif

/* By signing, since mbedtls_pk_check_pair of 4.1 turns down good pairs. */
static bool key_fits_certificate(struct tls_context *context)
{
    const unsigned char digest[SHA256_SIZE] = {1};
    unsigned char signature[MBEDTLS_PK_SIGNATURE_MAX_SIZE];
    size_t len;
    return mbedtls_pk_sign(&context->key, MBEDTLS_MD_SHA256, digest, sizeof digest, signature, sizeof signature,
                           &len RANDOM_ARGUMENTS) == 0 &&
           mbedtls_pk_verify(&context->certificate.pk, MBEDTLS_MD_SHA256, digest, sizeof digest, signature, len) == 0;
}

static bool load_identity(struct tls_context *context, const struct tls_options *options, struct net_failure *failure)
{
    const char *key_file = options->key_file ? options->key_file : options->cert_file;
    if (!certificates_load(&context->certificate, options->cert_file, failure))
        return false;
    if (mbedtls_pk_parse_keyfile(&context->key, key_file, NULL RANDOM_ARGUMENTS) != 0)
        net_fail(failure, NET_CERTIFICATE, "%s cannot be read as an unencrypted private key", key_file);
    else if (!key_fits_certificate(context))
        net_fail(failure, NET_CERTIFICATE, "the key in %s does not belong to the certificate in %s", key_file,
                 options->cert_file);
    else
        return true;
    return false;
}

static void configure(struct tls_context *context, mbedtls_ssl_config *config, const struct tls_options *options)
{
    mbedtls_ssl_config_defaults(config, options->server ? MBEDTLS_SSL_IS_SERVER : MBEDTLS_SSL_IS_CLIENT,
                                MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT);
    CONFIGURE_VERSION(config);
    mbedtls_ssl_conf_sig_algs(config, signature_algorithms);
    mbedtls_ssl_conf_ciphersuites(config, cipher_suites);
    mbedtls_ssl_conf_groups(config, groups);
    /* The handshake proves that the server holds its certificate's key, and check_peer decides whether that certificate
     * is trusted. Mbed TLS's own check needs all roots read beforehand, and the chain in order. */
    mbedtls_ssl_conf_authmode(config, MBEDTLS_SSL_VERIFY_NONE);
    if (options->cert_file)
        mbedtls_ssl_conf_own_cert(config, &context->certificate, &context->key);
}

struct tls_context *tls_context_new(const struct tls_options *options, struct net_failure *failure)
{
    crypto_start();
    struct tls_context *context = NEW(struct tls_context);
    context->references = 1;
    mbedtls_ssl_config_init(&context->config);
    mbedtls_ssl_config_init(&context->config_tls12);
    mbedtls_x509_crt_init(&context->certificate);
    mbedtls_pk_init(&context->key);
    context->checks_peer = !options->server && !options->insecure;
    context->roots = (struct trust_roots){
        options->ca_file ? arena_cstr(&context->arena, str_of(options->ca_file)) : NULL, options->system_roots};
    if (options->cert_file && !load_identity(context, options, failure)) {
        tls_context_release(context);
        return NULL;
    }
    configure(context, &context->config, options);
    configure(context, &context->config_tls12, options);
    mbedtls_ssl_conf_max_tls_version(&context->config_tls12, MBEDTLS_SSL_VERSION_TLS1_2);
    return context;
}

void tls_context_release(struct tls_context *context)
{
    if (!context || --context->references > 0)
        return;
    mbedtls_ssl_config_free(&context->config);
    mbedtls_ssl_config_free(&context->config_tls12);
    arena_free(&context->arena);
    mbedtls_x509_crt_free(&context->certificate);
    mbedtls_pk_free(&context->key);
    free(context);
}

void tls_memory_forget_ticket(struct tls_memory *memory)
{
    mbedtls_ssl_session_free(memory->ticket);
    free(memory->ticket);
    memory->ticket = NULL;
}

static void remember_ticket(struct tls_session *session)
{
    tls_memory_forget_ticket(session->memory);
    session->memory->trusted = session->trusted;
    session->memory->ticket = NEW(mbedtls_ssl_session);
    mbedtls_ssl_session_init(session->memory->ticket);
    if (mbedtls_ssl_get_session(&session->ssl, session->memory->ticket) != 0)
        tls_memory_forget_ticket(session->memory);
}

static int on_send(void *context, const unsigned char *bytes, size_t len)
{
    struct tls_session *session = context;
    buf_add(&session->output, (struct str){(const char *)bytes, len});
    return (int)len;
}

static int on_receive(void *context, unsigned char *space, size_t room)
{
    struct tls_session *session = context;
    if (!session->input || session->input->len == 0)
        return MBEDTLS_ERR_SSL_WANT_READ;
    size_t len = MIN(room, session->input->len);
    memcpy(space, session->input->data, len);
    for (size_t i = 0; i < len && session->received + i < sizeof session->first_bytes; i++)
        session->first_bytes[session->received + i] = space[i];
    session->received += len;
    *session->input = str_skip(*session->input, len);
    return (int)len;
}

static struct tls_session *session_new(struct tls_context *context, const mbedtls_ssl_config *config)
{
    struct tls_session *session = NEW(struct tls_session);
    session->context = context;
    context->references++;
    mbedtls_ssl_init(&session->ssl);
    /* With a valid configuration, only allocation can fail. */
    must(mbedtls_ssl_setup(&session->ssl, config) == 0 ? session : NULL);
    mbedtls_ssl_set_bio(&session->ssl, session, on_send, on_receive, NULL);
    return session;
}

struct tls_session *tls_connect(struct tls_context *context, const char *host, struct tls_memory *memory)
{
    struct tls_session *session = session_new(context, memory->only_tls12 ? &context->config_tls12 : &context->config);
    session->memory = memory;
    session->host = host;
    session->only_tls12 = memory->only_tls12;
    /* This is the name in the hello, where an IP address is not allowed. */
    mbedtls_ssl_set_hostname(&session->ssl, ip_parse(str_of(host), &(struct in6_addr){0}) ? NULL : host);
    if (context->checks_peer && llabs(timestamp_now() - memory->trusted.checked_at) > TRUST_SECONDS) {
        tls_memory_forget_ticket(memory);
        memory->trusted = (struct tls_trusted){0};
    }
    session->trusted = memory->trusted;
    if (memory->ticket)
        mbedtls_ssl_set_session(&session->ssl, memory->ticket);
    return session;
}

struct tls_session *tls_accept(struct tls_context *context)
{
    return session_new(context, &context->config);
}

void tls_session_free(struct tls_session *session)
{
    if (!session)
        return;
    mbedtls_ssl_free(&session->ssl);
    tls_context_release(session->context);
    buf_free(&session->output);
    free(session);
}

bool tls_is_client(const struct tls_session *session)
{
    return session->memory != NULL;
}

bool tls_is_secured(const struct tls_session *session)
{
    return session->secured;
}

static void explain_unreadable_certificate(struct net_failure *failure)
{
    net_fail(failure, NET_CERTIFICATE,
             "the server sent a certificate that this program cannot read: only RSA and ECDSA keys and signatures are "
             "supported (not Ed25519), and no unknown critical extensions");
}

/* A server that answers the hello with an alert has not come as far as asking for a client certificate. */
static const char *explain_alert(const struct tls_session *session)
{
    if (session->received > ALERT_RECORD_BYTES)
        return "it may need a client certificate (clientCertFile, clientKeyFile), or not accept the one it got";
    if (session->only_tls12)
        return "it signs only with RSA-PSS, which this program supports only in TLS 1.3; enable that on the server";
    switch (session->first_bytes[ALERT_RECORD_BYTES - 1]) {
    case MBEDTLS_SSL_ALERT_MSG_PROTOCOL_VERSION:
        return "it has neither TLS 1.2 nor TLS 1.3";
    case MBEDTLS_SSL_ALERT_MSG_UNRECOGNIZED_NAME:
    case MBEDTLS_SSL_ALERT_MSG_INTERNAL_ERROR:
        return "it may have no certificate for this host name";
    default:
        return "it has no kind of key or cipher in common with this program, which needs an RSA or ECDSA certificate "
               "(not Ed25519), and ECDHE with AES-GCM or ChaCha20";
    }
}

static void explain(struct tls_session *session, int status, struct net_failure *failure)
{
    char text[160];
    mbedtls_strerror(status, text, sizeof text);
    bool in_handshake = !session->secured;
    if (status == 0 || status == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY)
        net_fail(failure, NET_CLOSED, "the connection was closed");
    else if (status == MBEDTLS_ERR_SSL_FATAL_ALERT_MESSAGE)
        net_fail(failure, NET_TLS, "the server refused the TLS handshake: %s", explain_alert(session));
    else if (status == MBEDTLS_ERR_X509_FEATURE_UNAVAILABLE)
        explain_unreadable_certificate(failure);
    else if (status == MBEDTLS_ERR_SSL_BAD_PROTOCOL_VERSION)
        net_fail(failure, NET_TLS, "the server has neither TLS 1.2 nor TLS 1.3");
    else if (in_handshake && status == MBEDTLS_ERR_SSL_INVALID_RECORD &&
             session->first_bytes[0] != MBEDTLS_SSL_MSG_HANDSHAKE)
        net_fail(failure, NET_TLS, "the server does not speak TLS on this port; should the URL begin with http://?");
    else if (in_handshake && status == MBEDTLS_ERR_SSL_BAD_INPUT_DATA && session->received > ALERT_RECORD_BYTES)
        net_fail(
            failure, NET_CERTIFICATE,
            "the server's certificates together are larger than 16 KiB, which is the most that this program reads");
    else
        net_fail(failure, in_handshake && status == MBEDTLS_ERR_SSL_ILLEGAL_PARAMETER ? NET_TLS_SIGNATURE : NET_TLS,
                 "TLS failed: %s", text);
}

static bool check_peer(struct tls_session *session, struct net_failure *failure)
{
    const mbedtls_x509_crt *sent = mbedtls_ssl_get_peer_cert(&session->ssl);
    if (!sent) {
        net_fail(failure, NET_CERTIFICATE, "the server sent no certificate");
        return false;
    }
    struct tls_memory *memory = session->memory;
    struct tls_trusted seen = {.checked_at = timestamp_now()};
    crypto_sha256(der_bytes(&sent->raw), seen.digest);
    /* A resumed session has only the server's own certificate, the one that was trusted when the ticket was offered. */
    if (memcmp(seen.digest, session->trusted.digest, SHA256_SIZE) == 0)
        return true;
    /* Connections that are opened together need only one check. */
    if (memcmp(seen.digest, memory->trusted.digest, SHA256_SIZE) != 0) {
        enum trust_verdict verdict = trust_check(&session->context->roots, sent, session->host, failure);
        if (verdict == TRUST_NO_PATH && session->sent_unreadable_certificate)
            explain_unreadable_certificate(failure);
        if (verdict != TRUST_PROVEN)
            return false;
        tls_memory_forget_ticket(memory);
        memory->trusted = seen;
    }
    session->trusted = memory->trusted;
    return true;
}

static enum tls_event finish_handshake(struct tls_session *session, struct net_failure *failure)
{
    if (session->context->checks_peer && !check_peer(session, failure)) {
        /* In TLS 1.3 this is our last flight, which would show the client certificate to a stranger. */
        buf_free(&session->output);
        return TLS_ENDED;
    }
    session->secured = true;
    log_debug("%s with %s", mbedtls_ssl_get_version(&session->ssl), mbedtls_ssl_get_ciphersuite(&session->ssl));
    if (session->memory && mbedtls_ssl_get_version_number(&session->ssl) == MBEDTLS_SSL_VERSION_TLS1_2)
        remember_ticket(session);
    return TLS_SECURED;
}

static enum tls_event advance(struct tls_session *session, struct str *plain, struct net_failure *failure)
{
    static unsigned char record[16 * KIB];
    for (;;) {
        int status = session->secured ? mbedtls_ssl_read(&session->ssl, record, sizeof record)
                                      : mbedtls_ssl_handshake(&session->ssl);
        session->sent_unreadable_certificate |= certificates_take_unreadable();
        if (!session->secured && status == 0)
            return finish_handshake(session, failure);
        if (session->secured && status > 0) {
            *plain = (struct str){(const char *)record, (size_t)status};
            return TLS_DATA;
        }
        if (status == MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET) {
            remember_ticket(session);
        } else if (status != MBEDTLS_ERR_SSL_WANT_READ) {
            explain(session, status, failure);
            return TLS_ENDED;
        } else if (session->input->len == 0 && !mbedtls_ssl_check_pending(&session->ssl)) {
            /* WANT_READ also comes around tickets, with input left. */
            return TLS_NEED_INPUT;
        }
    }
}

enum tls_event tls_step(struct tls_session *session, struct str *input, struct str *plain, struct net_failure *failure)
{
    session->input = input;
    enum tls_event event = advance(session, plain, failure);
    session->input = NULL;
    return event;
}

bool tls_encrypt(struct tls_session *session, struct str plain)
{
    /* Mbed TLS would finish the handshake by itself, and write to a peer that nobody has checked. */
    if (!session->secured)
        return false;
    while (plain.len > 0) {
        int written = mbedtls_ssl_write(&session->ssl, (const unsigned char *)plain.data, plain.len);
        if (written <= 0)
            return false;
        plain = str_skip(plain, (size_t)written);
    }
    return true;
}

struct buf *tls_output(struct tls_session *session)
{
    return &session->output;
}
