/* The names for which an authority may vouch (RFC 5280, section 4.2.1.10). Mbed TLS does not check them. */
#pragma once

#include <mbedtls/x509_crt.h>
#include <stdbool.h>

/* Each is true when the authority has no constraints, and false when they are malformed. */
bool name_constraints_allow_host(const mbedtls_x509_crt *authority, const char *host);
/* Checks the subject, and each alternative name that is a DNS name, an IP address or a directory name. Other kinds,
 * such as mail addresses, say nothing about a server. */
bool name_constraints_allow_certificate(const mbedtls_x509_crt *authority, const mbedtls_x509_crt *issued);
