#include "net/certificates.h"

#include <fcntl.h>
#include <mbedtls/oid.h>
#include <unistd.h>

#include "base/buf.h"
#include "crypto/crypto.h"
#include "platform/platform.h"

#define MAX_FILE (16 * MIB)
#define READ_BYTES (12 * KIB)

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

/* Reads a file of certificates a few at a time, which costs far less fresh memory than holding a system's roots whole.
 */
struct pem_reader {
    mbedtls_x509_crt *list;
    const mbedtls_x509_crt *chain; /* only the issuers of these are wanted; NULL for all */
    struct buf text;
    bool added;
};

/* Joins the lines of PEM text in place, so that each certificate is one run of base64. */
static struct str join_lines(char *text, size_t len)
{
    struct str rest = {text, len}, joined = {text, 0};
    while (rest.len > 0) {
        struct str line = str_trim(str_cut(&rest, '\n'));
        memmove(text + joined.len, line.data, line.len);
        joined.len += line.len;
    }
    return joined;
}

/* Adds the certificate whose base64 `rest` begins with, and leaves in `rest` what follows. */
static bool add_base64(mbedtls_x509_crt *list, struct str *rest)
{
    struct buf der = {0};
    bool added = base64_decode(&der, str_cut(rest, '-')) && certificates_add(list, buf_str(&der));
    buf_free(&der);
    return added;
}

static bool add_all(mbedtls_x509_crt *list, struct str pem)
{
    bool added = false;
    for (const char *begin; (begin = memmem(pem.data, pem.len, PEM_BEGIN, strlen(PEM_BEGIN)));) {
        pem = str_skip(pem, (size_t)(begin - pem.data) + strlen(PEM_BEGIN));
        added |= add_base64(list, &pem);
    }
    return added;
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

/* Takes the first `len` bytes of the text, which end between two certificates. */
static void take_text(struct pem_reader *reader, size_t len)
{
    if (len == 0)
        return;
    struct str pem = join_lines(reader->text.data, len);
    for (const mbedtls_x509_crt *child = reader->chain; child; child = child->next)
        add_those_naming(reader->list, pem, der_bytes(&child->issuer_raw));
    reader->added |= !reader->chain && add_all(reader->list, pem);
    buf_drop(&reader->text, len);
}

/* Takes all that precedes the last certificate to begin within the newest `len` bytes. */
static void take_whole_certificates(struct pem_reader *reader, size_t len)
{
    struct str text = buf_str(&reader->text);
    for (size_t at = text.len; at > text.len - len; at--) {
        if (text.data[at - 1] == '-' && str_starts(str_skip(text, at - 1), PEM_BEGIN)) {
            take_text(reader, at - 1);
            return;
        }
    }
}

static void add_pem(void *context, const char *pem)
{
    struct pem_reader *reader = context;
    buf_add_cstr(&reader->text, pem);
    take_whole_certificates(reader, strlen(pem));
}

static bool read_file(struct pem_reader *reader, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t got;
    size_t total = 0;
    while ((got = read(file, buf_reserve(&reader->text, READ_BYTES), READ_BYTES)) > 0 && total <= MAX_FILE) {
        reader->text.len += (size_t)got;
        total += (size_t)got;
        take_whole_certificates(reader, (size_t)got);
    }
    close(file);
    return got == 0;
}

static bool read_certificates(struct pem_reader *reader, const char *path, struct net_failure *failure)
{
    bool was_read = platform_read_root_store(path, add_pem, reader) || read_file(reader, path);
    /* A file may also be one certificate in binary form. */
    reader->added |= was_read && !reader->chain && certificates_add(reader->list, buf_str(&reader->text));
    if (was_read)
        take_text(reader, reader->text.len);
    else
        net_fail(failure, NET_CERTIFICATE, "%s cannot be read", path);
    buf_free(&reader->text);
    return was_read;
}

bool certificates_load(mbedtls_x509_crt *list, const char *path, struct net_failure *failure)
{
    struct pem_reader reader = {list};
    if (!read_certificates(&reader, path, failure))
        return false;
    if (!reader.added)
        net_fail(failure, NET_CERTIFICATE, "%s holds no usable certificate", path);
    return reader.added;
}

bool certificates_load_issuers(mbedtls_x509_crt *list, const char *path, const mbedtls_x509_crt *chain,
                               struct net_failure *failure)
{
    return read_certificates(&(struct pem_reader){list, chain}, path, failure);
}
