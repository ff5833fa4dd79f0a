/* Why something on the network failed, in words for the person who has to mend it. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

enum net_fault {
    NET_CLOSED, /* the peer ended the stream in good order */
    NET_RESET,
    NET_DNS,
    NET_CONNECT,
    NET_PROXY,
    NET_CERTIFICATE,
    NET_TLS,
    NET_TLS_SIGNATURE, /* a handshake that may succeed when capped at TLS 1.2 */
    NET_TIMEOUT,
    NET_PROTOCOL,
    NET_REDIRECT,
};

struct net_failure {
    enum net_fault fault;
    bool request_sent; /* the server may have acted on the request */
    char text[320];
};

/* Fills in `failure` and returns it. */
struct net_failure *net_fail(struct net_failure *failure, enum net_fault fault, const char *format, ...) PRINTF_LIKE(3);
