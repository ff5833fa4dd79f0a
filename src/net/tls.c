#include "net/tls.h"

#include <mbedtls/error.h>
#include <mbedtls/psa_util.h>
#include <mbedtls/ssl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "crypto/crypto.h"

struct tls_context {
    size_t references;
    mbedtls_ssl_config config, config_tls12;
    mbedtls_x509_crt roots, certificate;
    mbedtls_pk_context key;
};

struct tls_session {
    struct tls_context *context;
    struct tls_memory *memory; /* NULL in a server */
    mbedtls_ssl_context ssl;
    struct str *input;
    struct buf output;
    bool secured;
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

static const char *system_roots_file(void)
{
    static const char *const usual[] = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *chosen = getenv("SSL_CERT_FILE");
    if (chosen && *chosen)
        return chosen;
    for (size_t i = 1; i < COUNT_OF(usual); i++)
        if (access(usual[0], R_OK) != 0 && access(usual[i], R_OK) == 0)
            return usual[i];
    return usual[0];
}

static bool load_certificates(mbedtls_x509_crt *chain, const char *path, struct net_failure *failure)
{
    /* A positive result counts certificates that were skipped, which large bundles always have. */
    int status = mbedtls_x509_crt_parse_file(chain, path);
    if (status < 0)
        net_fail(failure, NET_CERTIFICATE, "%s %s", path,
                 access(path, R_OK) ? "cannot be read" : "holds no usable certificate");
    return status >= 0;
}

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
    if (!load_certificates(&context->certificate, options->cert_file, failure))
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
    mbedtls_ssl_conf_authmode(config, options->server || options->insecure ? MBEDTLS_SSL_VERIFY_NONE
                                                                           : MBEDTLS_SSL_VERIFY_REQUIRED);
    mbedtls_ssl_conf_ca_chain(config, &context->roots, NULL);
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
    mbedtls_x509_crt_init(&context->roots);
    mbedtls_x509_crt_init(&context->certificate);
    mbedtls_pk_init(&context->key);
    if ((options->ca_file && !load_certificates(&context->roots, options->ca_file, failure)) ||
        (options->system_roots && !load_certificates(&context->roots, system_roots_file(), failure)) ||
        (options->cert_file && !load_identity(context, options, failure))) {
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
    mbedtls_x509_crt_free(&context->roots);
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
    /* Should this fail, the handshake is refused for want of a name. */
    mbedtls_ssl_set_hostname(&session->ssl, host);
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

static void explain_certificate(uint32_t flags, struct net_failure *failure)
{
    static const struct {
        uint32_t flag;
        const char *text;
    } reasons[] = {
        {MBEDTLS_X509_BADCERT_EXPIRED, "has expired"},
        {MBEDTLS_X509_BADCERT_FUTURE, "is not valid yet (check this machine's clock)"},
        {MBEDTLS_X509_BADCERT_CN_MISMATCH, "is for another host name"},
        {MBEDTLS_X509_BADCERT_NOT_TRUSTED,
         "is not trusted (for a private authority, set the connection's caFile or SSL_CERT_FILE)"},
    };
    struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (flags & reasons[i].flag)
            buf_join(&text, " and ", str_of(reasons[i].text));
    net_fail(failure, NET_CERTIFICATE, "the server's certificate %s",
             text.len ? buf_cstr(&text) : "has a weak key or signature, or is not meant for servers");
    buf_free(&text);
}

static void explain(struct tls_session *session, int status, struct net_failure *failure)
{
    char text[160];
    mbedtls_strerror(status, text, sizeof text);
    if (status == 0 || status == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY)
        net_fail(failure, NET_CLOSED, "the connection was closed");
    else if (status == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED)
        explain_certificate(mbedtls_ssl_get_verify_result(&session->ssl), failure);
    else if (status == MBEDTLS_ERR_SSL_FATAL_ALERT_MESSAGE)
        net_fail(failure, NET_TLS,
                 "the server refused the TLS handshake: it may need a client certificate "
                 "(clientCertFile, clientKeyFile), or lack TLS 1.2 and 1.3");
    else if (status == MBEDTLS_ERR_SSL_INVALID_RECORD && !session->secured)
        net_fail(failure, NET_TLS, "the server does not speak TLS on this port; should the URL begin with http://?");
    else
        net_fail(failure,
                 status == MBEDTLS_ERR_SSL_ILLEGAL_PARAMETER && !session->secured ? NET_TLS_SIGNATURE : NET_TLS,
                 "TLS failed: %s", text);
}

static enum tls_event advance(struct tls_session *session, struct str *plain, int *status)
{
    static unsigned char record[16 * KIB];
    if (session->secured) {
        *status = mbedtls_ssl_read(&session->ssl, record, sizeof record);
        *plain = (struct str){(const char *)record, (size_t)MAX(*status, 0)};
        return *status > 0 ? TLS_DATA : TLS_ENDED;
    }
    *status = mbedtls_ssl_handshake(&session->ssl);
    if (*status != 0)
        return TLS_ENDED;
    session->secured = true;
    log_debug("%s with %s", mbedtls_ssl_get_version(&session->ssl), mbedtls_ssl_get_ciphersuite(&session->ssl));
    if (session->memory && mbedtls_ssl_get_version_number(&session->ssl) == MBEDTLS_SSL_VERSION_TLS1_2)
        remember_ticket(session);
    return TLS_SECURED;
}

enum tls_event tls_step(struct tls_session *session, struct str *input, struct str *plain, struct net_failure *failure)
{
    session->input = input;
    enum tls_event event;
    int status;
    while ((event = advance(session, plain, &status)) == TLS_ENDED) {
        if (status == MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET) {
            remember_ticket(session);
        } else if (status != MBEDTLS_ERR_SSL_WANT_READ) {
            explain(session, status, failure);
            break;
        } else if (input->len == 0 && !mbedtls_ssl_check_pending(&session->ssl)) {
            /* WANT_READ also comes around tickets, with input left. */
            event = TLS_NEED_INPUT;
            break;
        }
    }
    session->input = NULL;
    return event;
}

bool tls_encrypt(struct tls_session *session, struct str plain)
{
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
