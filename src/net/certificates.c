#include "net/certificates.h"

#include <mbedtls/oid.h>

#include "base/buf.h"
#include "crypto/crypto.h"
#include "platform/platform.h"

#define MAX_FILE (16 * MIB)

#define PEM_BEGIN "-----BEGIN CERTIFICATE-----"

static bool sent_unreadable;

/* Mbed TLS refuses a certificate with a critical extension that it does not know, unless this returns 0. Name
 * constraints are checked in name_constraints.c. The others matter only to a client that demands a certain policy. */
static int accept_extension(void *context, const mbedtls_x509_crt *certificate, const mbedtls_x509_buf *oid,
                            int critical, const unsigned char *value, const unsigned char *end)
{
    (void)context, (void)certificate, (void)critical, (void)value, (void)end;
    static const char *const known[] = {MBEDTLS_OID_NAME_CONSTRAINTS, MBEDTLS_OID_CERTIFICATE_POLICIES,
                                        MBEDTLS_OID_POLICY_MAPPINGS, MBEDTLS_OID_POLICY_CONSTRAINTS,
                                        MBEDTLS_OID_INIHIBIT_ANYPOLICY};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_is(der_bytes(oid), known[i]))
            return 0;
    return MBEDTLS_ERR_X509_FEATURE_UNAVAILABLE;
}

bool certificates_add(mbedtls_x509_crt *list, struct str der)
{
    return mbedtls_x509_crt_parse_der_with_ext_cb(list, (const unsigned char *)der.data, der.len, true,
                                                  accept_extension, NULL) == 0;
}

bool certificates_contain(const mbedtls_x509_crt *list, const mbedtls_x509_crt *certificate)
{
    while (list && !str_equal(der_bytes(&list->raw), der_bytes(&certificate->raw)))
        list = list->next;
    return list != NULL;
}

/* Mbed TLS reads a server's certificates with mbedtls_x509_crt_parse_der, which takes no callback for extensions, so a
 * company's intermediate with critical name constraints would end the handshake. This function takes its place: in a
 * static link through the linker's --wrap, and beside ELF shared libraries by having the same name.
 * Only the first certificate, the server's own, must be readable. The chain may well be whole without another. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses the name. */
int __wrap_mbedtls_x509_crt_parse_der(mbedtls_x509_crt *chain, const unsigned char *buf, size_t buflen);
int __wrap_mbedtls_x509_crt_parse_der(mbedtls_x509_crt *chain, const unsigned char *buf, size_t buflen)
{
    if (!certificates_add(chain, (struct str){(const char *)buf, buflen}))
        sent_unreadable = true;
    return chain->raw.len > 0 ? 0 : MBEDTLS_ERR_X509_FEATURE_UNAVAILABLE;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#ifdef __ELF__
int mbedtls_x509_crt_parse_der(mbedtls_x509_crt *chain, const unsigned char *buf, size_t buflen)
    __attribute__((weak, alias("__wrap_mbedtls_x509_crt_parse_der")));
#endif

bool certificates_take_unreadable(void)
{
    bool unreadable = sent_unreadable;
    sent_unreadable = false;
    return unreadable;
}

static void add_pem(void *content, const char *pem)
{
    buf_add_cstr(content, pem);
}

static bool read_file(struct buf *content, const char *path, struct net_failure *failure)
{
    if (platform_read_root_store(path, add_pem, content) || buf_read_file(content, path, MAX_FILE) == 0)
        return true;
    buf_free(content);
    net_fail(failure, NET_CERTIFICATE, "%s cannot be read", path);
    return false;
}

/* Joins the lines of PEM text in place, so that each certificate is one run of base64. */
static void join_lines(struct buf *text)
{
    struct str rest = buf_str(text);
    text->len = 0;
    while (rest.len > 0) {
        struct str line = str_trim(str_cut(&rest, '\n'));
        memmove(text->data + text->len, line.data, line.len);
        text->len += line.len;
    }
}

/* Adds the certificate whose base64 `rest` begins with, and leaves in `rest` what follows. */
static bool add_base64(mbedtls_x509_crt *list, struct str *rest)
{
    struct buf der = {0};
    bool added = base64_decode(&der, str_cut(rest, '-')) && certificates_add(list, buf_str(&der));
    buf_free(&der);
    return added;
}

bool certificates_load(mbedtls_x509_crt *list, const char *path, struct net_failure *failure)
{
    struct buf content = {0};
    if (!read_file(&content, path, failure))
        return false;
    bool any = certificates_add(list, buf_str(&content));
    join_lines(&content);
    struct str rest = buf_str(&content);
    for (const char *begin; (begin = memmem(rest.data, rest.len, PEM_BEGIN, strlen(PEM_BEGIN)));) {
        rest = str_skip(rest, (size_t)(begin - rest.data) + strlen(PEM_BEGIN));
        any |= add_base64(list, &rest);
    }
    buf_free(&content);
    if (!any)
        net_fail(failure, NET_CERTIFICATE, "%s holds no usable certificate", path);
    return any;
}

static void add_those_holding(mbedtls_x509_crt *list, struct str pem, struct str base64)
{
    struct str rest = pem;
    for (const char *found; (found = memmem(rest.data, rest.len, base64.data, base64.len));) {
        size_t start = (size_t)(found - pem.data);
        while (start > 0 && pem.data[start - 1] != '-')
            start--;
        rest = str_skip(pem, start);
        if (str_ends(str_head(pem, start), PEM_BEGIN))
            add_base64(list, &rest);
        else
            str_cut(&rest, '-');
    }
}

/* Base64 encodes bytes in threes, so a name has one of three spellings, apart from its ends. */
static void add_those_naming(mbedtls_x509_crt *list, struct str pem, struct str name)
{
    struct buf spelling = {0};
    for (size_t shift = 0; shift < 3 && name.len >= shift + 3; shift++) {
        spelling.len = 0;
        base64_encode(&spelling, (struct str){name.data + shift, (name.len - shift) / 3 * 3});
        add_those_holding(list, pem, buf_str(&spelling));
    }
    buf_free(&spelling);
}

bool certificates_load_issuers(mbedtls_x509_crt *list, const char *path, const mbedtls_x509_crt *chain,
                               struct net_failure *failure)
{
    struct buf content = {0};
    if (!read_file(&content, path, failure))
        return false;
    join_lines(&content);
    for (; chain; chain = chain->next)
        add_those_naming(list, buf_str(&content), der_bytes(&chain->issuer_raw));
    buf_free(&content);
    return true;
}
