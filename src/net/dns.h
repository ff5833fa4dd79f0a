/* One host's addresses: looked up without blocking, shared among those who wait, and kept for a minute. */
#pragma once

#include <netinet/in.h>

#include "base/loop.h"

#define DNS_MAX_ADDRESSES 8

struct addresses {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } at[DNS_MAX_ADDRESSES];
    size_t count;
};

struct dns_name {
    const char *host;
    uint16_t port;
    struct addresses addresses; /* families alternate */
    const char *error;          /* why there are none */
    uint64_t expires_at;
    struct dns_lookup *lookup;
    struct list waiters;
};

void dns_name_init(struct dns_name *name, const char *host, uint16_t port);
/* Runs `known` once the name has addresses or an error. deferred_cancel(waiter) withdraws. */
void dns_resolve(struct dns_name *name, struct deferred *waiter, void (*known)(void *), void *context);
/* A look-up that is running cannot be stopped, and frees itself. */
void dns_name_free(struct dns_name *name);
