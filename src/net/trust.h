/* Decides whether the certificates that a server sent prove that it is the host that we wanted. */
#pragma once

#include "net/failure.h"

struct mbedtls_x509_crt;

/* Where the trusted roots are. They are read for each check, and not kept. */
struct trust_roots {
    const char *file; /* or NULL */
    bool system;
};

enum trust_verdict {
    TRUST_PROVEN,
    TRUST_NO_PATH, /* nothing leads from the server's certificate to a root */
    TRUST_REFUSED,
};

/* `sent` begins with the server's own certificate. The others may be in any order. */
enum trust_verdict trust_check(const struct trust_roots *roots, const struct mbedtls_x509_crt *sent, const char *host,
                               struct net_failure *failure);
