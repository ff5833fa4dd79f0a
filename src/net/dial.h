/* Opens a stream to an origin: look-up, a race between its addresses, a proxy tunnel, TLS. */
#pragma once

#include "net/dns.h"
#include "net/proxy.h"
#include "net/stream.h"

/* An origin and how it is reached. It outlives its dials and their streams. */
struct destination {
    struct url url;
    const struct proxy *proxy; /* NULL for a direct connection */
    struct dns_name name;      /* the proxy's, where there is one */
    struct tls_context *tls;   /* NULL for http */
    struct tls_memory tls_memory;
};

/* Gets a stream, whose handler it must set, or a failure. The dial is gone by then. */
typedef void dial_callback(void *context, struct stream *stream, const struct net_failure *failure);

struct dial *dial_start(struct destination *destination, uint64_t timeout_ms, dial_callback *done, void *context);
void dial_cancel(struct dial *dial);
