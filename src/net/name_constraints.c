#include "net/name_constraints.h"

#include <mbedtls/oid.h>

#include "net/certificates.h"

enum {
    TAG_SEQUENCE = MBEDTLS_ASN1_CONSTRUCTED | MBEDTLS_ASN1_SEQUENCE,
    TAG_PERMITTED = MBEDTLS_ASN1_CONTEXT_SPECIFIC | MBEDTLS_ASN1_CONSTRUCTED | 0,
    TAG_EXCLUDED = MBEDTLS_ASN1_CONTEXT_SPECIFIC | MBEDTLS_ASN1_CONSTRUCTED | 1,
    TAG_DNS = MBEDTLS_ASN1_CONTEXT_SPECIFIC | MBEDTLS_X509_SAN_DNS_NAME,
    TAG_IP = MBEDTLS_ASN1_CONTEXT_SPECIFIC | MBEDTLS_X509_SAN_IP_ADDRESS,
    TAG_DIRECTORY = MBEDTLS_ASN1_CONTEXT_SPECIFIC | MBEDTLS_ASN1_CONSTRUCTED | MBEDTLS_X509_SAN_DIRECTORY_NAME,
};

/* One DER value. Its tag is 0 when it is missing or malformed. */
struct value {
    int tag;
    struct str content;
};

/* Takes the first value of `rest`. After a malformed one nothing is left. */
static struct value take(struct str *rest)
{
    if (rest->len == 0)
        return (struct value){0, *rest};
    unsigned char *start = (unsigned char *)rest->data, *content = start + 1;
    size_t len = 0;
    bool valid = mbedtls_asn1_get_len(&content, start + rest->len, &len) == 0;
    *rest = str_skip(*rest, valid ? (size_t)(content - start) + len : rest->len);
    return valid ? (struct value){*start, {(const char *)content, len}} : (struct value){0, *rest};
}

static struct str content_of(struct str der)
{
    return take(&der).content;
}

/* "example.com" covers itself and the names under it, ".example.com" only the latter, and "" everything. */
static bool dns_is_within(struct str name, struct str base)
{
    str_take_suffix(&name, ".");
    str_take_suffix(&base, ".");
    if (name.len < base.len || !str_equal_nocase(str_skip(name, name.len - base.len), base))
        return false;
    return base.len == 0 || base.len == name.len || base.data[0] == '.' || name.data[name.len - base.len - 1] == '.';
}

/* `range` is an address followed by its mask. */
static bool ip_is_within(struct str address, struct str range)
{
    if (range.len != 2 * address.len)
        return false;
    for (size_t i = 0; i < address.len; i++)
        if ((address.data[i] ^ range.data[i]) & range.data[address.len + i])
            return false;
    return true;
}

/* Compares two parts of a directory name, such as O=Example, without regard to letter case or the type of string. */
static bool is_same_part(struct str a, struct str b)
{
    while (a.len > 0 && b.len > 0) {
        struct str pair_a = take(&a).content, pair_b = take(&b).content;
        if (!str_equal(take(&pair_a).content, take(&pair_b).content) ||
            !str_equal_nocase(content_of(pair_a), content_of(pair_b)))
            return false;
    }
    return a.len == b.len;
}

static bool directory_is_within(struct str name, struct str base)
{
    struct str parts = content_of(name);
    for (struct str wanted = content_of(base); wanted.len > 0;)
        if (!is_same_part(take(&parts).content, take(&wanted).content))
            return false;
    return true;
}

static bool is_within(struct value name, struct str base)
{
    return name.tag == TAG_DNS  ? dns_is_within(name.content, base)
           : name.tag == TAG_IP ? ip_is_within(name.content, base)
                                : directory_is_within(name.content, base);
}

/* A list of permitted names restricts only the kinds of name that it has. */
static bool list_allows(struct value list, struct value name)
{
    bool has_kind = false, matches = false;
    while (list.content.len > 0) {
        struct value subtree = take(&list.content), base = take(&subtree.content);
        /* The rest of a subtree would be a minimum or maximum depth, which the RFC forbids. */
        if (subtree.tag != TAG_SEQUENCE || base.tag == 0 || subtree.content.len > 0)
            return false;
        has_kind |= base.tag == name.tag;
        matches |= base.tag == name.tag && is_within(name, base.content);
    }
    return list.tag == TAG_PERMITTED ? matches || !has_kind : list.tag == TAG_EXCLUDED && !matches;
}

static bool constraints_allow(struct str der, struct value name)
{
    struct value lists = take(&der);
    while (lists.content.len > 0)
        if (!list_allows(take(&lists.content), name))
            return false;
    return lists.tag == TAG_SEQUENCE;
}

static bool allows(const mbedtls_x509_crt *authority, struct value name)
{
    if (name.tag != TAG_DNS && name.tag != TAG_IP && name.tag != TAG_DIRECTORY)
        return true;
    for (struct str extensions = content_of(der_bytes(&authority->v3_ext)); extensions.len > 0;) {
        struct str extension = take(&extensions).content;
        if (!str_is(take(&extension).content, MBEDTLS_OID_NAME_CONSTRAINTS))
            continue;
        struct value value = take(&extension);
        if (value.tag == MBEDTLS_ASN1_BOOLEAN)
            value = take(&extension);
        if (!constraints_allow(value.content, name))
            return false;
    }
    return true;
}

bool name_constraints_allow_host(const mbedtls_x509_crt *authority, const char *host)
{
    uint32_t address[4];
    size_t len = mbedtls_x509_crt_parse_cn_inet_pton(host, address);
    return allows(authority, len > 0 ? (struct value){TAG_IP, {(const char *)address, len}}
                                     : (struct value){TAG_DNS, str_of(host)});
}

bool name_constraints_allow_certificate(const mbedtls_x509_crt *authority, const mbedtls_x509_crt *issued)
{
    struct str subject = der_bytes(&issued->subject_raw);
    if (content_of(subject).len > 0 && !allows(authority, (struct value){TAG_DIRECTORY, subject}))
        return false;
    for (const mbedtls_x509_sequence *name = &issued->subject_alt_names; name; name = name->next)
        if (!allows(authority, (struct value){name->buf.tag, der_bytes(&name->buf)}))
            return false;
    return true;
}
