/* Reads X.509 certificates into Mbed TLS's lists: from files, and from the server during a handshake. */
#pragma once

#include <mbedtls/x509_crt.h>

#include "base/str.h"
#include "net/failure.h"

static inline struct str der_bytes(const mbedtls_x509_buf *value)
{
    return (struct str){(const char *)value->p, value->len};
}

/* Appends a copy of one certificate. False when Mbed TLS cannot read it. */
bool certificates_add(mbedtls_x509_crt *list, struct str der);
bool certificates_contain(const mbedtls_x509_crt *list, const mbedtls_x509_crt *certificate);

/* Appends the certificates of a PEM or DER file, and skips those that cannot be read, which large bundles have. */
bool certificates_load(mbedtls_x509_crt *list, const char *path, struct net_failure *failure);
/* Appends only those certificates of a PEM file that hold the name of an issuer of `chain`. This takes a small part of
 * the time, and misses an issuer whose name is encoded in another way than in the certificates that it signed. */
bool certificates_load_issuers(mbedtls_x509_crt *list, const char *path, const mbedtls_x509_crt *chain,
                               struct net_failure *failure);

/* Whether a server has sent a certificate that could not be read, since this was last asked. */
bool certificates_take_unreadable(void);
