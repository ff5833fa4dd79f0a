#include "net/trust.h"

#include <mbedtls/oid.h>
#include <stdlib.h>

#include "base/buf.h"
#include "net/certificates.h"
#include "net/name_constraints.h"
#include "platform/platform.h"

/* A server can make each certificate cost a signature check and a search of the roots. Later ones are ignored. */
enum { MAX_CERTIFICATES = 10 };
/* Mbed TLS leaves this flag to its caller. */
#define OUTSIDE_CONSTRAINTS MBEDTLS_X509_BADCERT_OTHER

static const char *system_roots_file(void)
{
    const char *chosen = getenv("SSL_CERT_FILE");
    return chosen && *chosen ? chosen : platform_roots();
}

/* Appends the certificates of `sent` that `chain` lacks: those that issued `child`, or all when that is NULL. */
static void append_missing(mbedtls_x509_crt *chain, const mbedtls_x509_crt *sent, const mbedtls_x509_crt *child)
{
    for (size_t i = 0; sent && i < MAX_CERTIFICATES; sent = sent->next, i++)
        if ((!child || str_equal(der_bytes(&sent->subject_raw), der_bytes(&child->issuer_raw))) &&
            !certificates_contain(chain, sent))
            certificates_add(chain, der_bytes(&sent->raw));
}

/* Mbed TLS looks for an issuer only among the certificates that follow, and servers send them in any order. */
static void sort_chain(mbedtls_x509_crt *chain, const mbedtls_x509_crt *sent)
{
    /* It was read once already, so only allocation can fail. */
    must(certificates_add(chain, der_bytes(&sent->raw)) ? chain : NULL);
    for (const mbedtls_x509_crt *child = chain; child; child = child->next)
        append_missing(chain, sent, child);
    append_missing(chain, sent, NULL);
}

struct path {
    const char *host;
    const mbedtls_x509_crt *authorities[MBEDTLS_X509_MAX_VERIFY_CHAIN_SIZE];
    size_t count;
};

/* Mbed TLS calls this for each certificate of the path that it found, from the root down to the server's, at depth 0.
 */
static int check_constraints(void *context, mbedtls_x509_crt *certificate, int depth, uint32_t *flags)
{
    struct path *path = context;
    /* An authority that changes its key issues a certificate to itself, which the constraints do not bind. */
    bool exempt = depth > 0 && str_equal(der_bytes(&certificate->subject_raw), der_bytes(&certificate->issuer_raw));
    for (size_t i = 0; i < path->count && !exempt; i++)
        if (!name_constraints_allow_certificate(path->authorities[i], certificate))
            *flags |= OUTSIDE_CONSTRAINTS;
    /* The host is checked too, since it may have matched a wildcard or a common name. */
    if (depth > 0 && !name_constraints_allow_host(certificate, path->host))
        *flags |= OUTSIDE_CONSTRAINTS;
    path->authorities[path->count++] = certificate;
    return 0;
}

/* Returns what is wrong, as Mbed TLS's flags. */
static uint32_t verify(mbedtls_x509_crt *chain, mbedtls_x509_crt *roots, const char *host)
{
    uint32_t flags = 0;
    int status =
        mbedtls_x509_crt_verify(chain, roots, NULL, host, &flags, check_constraints, &(struct path){.host = host});
    if (status != 0 && status != MBEDTLS_ERR_X509_CERT_VERIFY_FAILED)
        return MBEDTLS_X509_BADCERT_NOT_TRUSTED;
    /* Mbed TLS accepts a server's own certificate as a root only when it is self-signed. */
    if (certificates_contain(roots, chain))
        flags &= ~(uint32_t)MBEDTLS_X509_BADCERT_NOT_TRUSTED;
    if (mbedtls_x509_crt_check_key_usage(chain, MBEDTLS_X509_KU_DIGITAL_SIGNATURE) != 0 ||
        mbedtls_x509_crt_check_extended_key_usage(chain, MBEDTLS_OID_SERVER_AUTH,
                                                  MBEDTLS_OID_SIZE(MBEDTLS_OID_SERVER_AUTH)) != 0)
        flags |= MBEDTLS_X509_BADCERT_KEY_USAGE;
    return flags;
}

static enum trust_verdict judge(uint32_t flags, struct net_failure *failure)
{
    static const struct {
        uint32_t flag;
        const char *text;
    } reasons[] = {
        {MBEDTLS_X509_BADCERT_EXPIRED, "has expired"},
        {MBEDTLS_X509_BADCERT_FUTURE, "is not valid yet (check this machine's clock)"},
        {MBEDTLS_X509_BADCERT_CN_MISMATCH, "is for another host name"},
        {MBEDTLS_X509_BADCERT_KEY_USAGE, "is not meant for servers"},
        {OUTSIDE_CONSTRAINTS, "has a name outside its authority's name constraints"},
        {MBEDTLS_X509_BADCERT_NOT_TRUSTED,
         "is not trusted (for a private authority, set the connection's caFile or SSL_CERT_FILE)"},
    };
    if (flags == 0)
        return TRUST_PROVEN;
    struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (flags & reasons[i].flag)
            buf_join(&text, " and ", str_of(reasons[i].text));
    net_fail(failure, NET_CERTIFICATE, "the server's certificate %s",
             text.len ? buf_cstr(&text) : "has a weak key or signature");
    buf_free(&text);
    return flags & MBEDTLS_X509_BADCERT_NOT_TRUSTED ? TRUST_NO_PATH : TRUST_REFUSED;
}

static enum trust_verdict check_chain(const struct trust_roots *sources, bool all_roots, mbedtls_x509_crt *chain,
                                      const char *host, struct net_failure *failure)
{
    const char *files[] = {sources->file, sources->system ? system_roots_file() : NULL};
    mbedtls_x509_crt roots;
    mbedtls_x509_crt_init(&roots);
    bool loaded = true;
    for (size_t i = 0; loaded && i < COUNT_OF(files); i++)
        if (files[i])
            loaded = all_roots ? certificates_load(&roots, files[i], failure)
                               : certificates_load_issuers(&roots, files[i], chain, failure);
    enum trust_verdict verdict = loaded ? judge(verify(chain, &roots, host), failure) : TRUST_REFUSED;
    mbedtls_x509_crt_free(&roots);
    return verdict;
}

enum trust_verdict trust_check(const struct trust_roots *roots, const mbedtls_x509_crt *sent, const char *host,
                               struct net_failure *failure)
{
    mbedtls_x509_crt chain;
    mbedtls_x509_crt_init(&chain);
    sort_chain(&chain, sent);
    /* Reading all of a system's roots costs more than the handshake, so it is the last resort. */
    enum trust_verdict verdict = check_chain(roots, false, &chain, host, failure);
    if (verdict == TRUST_NO_PATH)
        verdict = check_chain(roots, true, &chain, host, failure);
    mbedtls_x509_crt_free(&chain);
    return verdict;
}
