#include "net/dns.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "base/memory.h"

enum { KEEP_MS = 60000 };

struct dns_lookup {
    uv_getaddrinfo_t uv;
    struct dns_name *name; /* NULL once nobody cares */
};

void dns_name_init(struct dns_name *name, const char *host, uint16_t port)
{
    *name = (struct dns_name){.host = host, .port = port};
    list_init(&name->waiters);
    if (uv_ip4_addr(host, port, &name->addresses.at[0].v4) == 0 ||
        uv_ip6_addr(host, port, &name->addresses.at[0].v6) == 0) {
        name->addresses.count = 1;
        name->expires_at = UINT64_MAX;
    }
}

/* Adds the first address of a family from `entry` on, and returns where to go on from. */
static const struct addrinfo *add_next(struct dns_name *name, const struct addrinfo *entry, int family)
{
    while (entry && entry->ai_family != family)
        entry = entry->ai_next;
    struct addresses *addresses = &name->addresses;
    if (!entry || addresses->count == DNS_MAX_ADDRESSES)
        return NULL;
    memcpy(&addresses->at[addresses->count], entry->ai_addr, entry->ai_addrlen);
    /* The port is at the same offset in both families. */
    addresses->at[addresses->count++].v4.sin_port = htons(name->port);
    return entry->ai_next;
}

static void settle(struct dns_name *name, int status, const struct addrinfo *found)
{
    name->lookup = NULL;
    name->addresses.count = 0;
    int preferred = found && found->ai_family == AF_INET6 ? AF_INET6 : AF_INET;
    for (const struct addrinfo *first = found, *second = found; first || second;) {
        first = add_next(name, first, preferred);
        second = add_next(name, second, preferred == AF_INET ? AF_INET6 : AF_INET);
    }
    name->error = uv_strerror(status < 0 ? status : UV_EAI_NODATA);
    name->expires_at = name->addresses.count > 0 ? loop_now() + KEEP_MS : 0;
    list_each (link, &name->waiters) {
        struct deferred *waiter = CONTAINER_OF(link, struct deferred, link);
        loop_soon(waiter, waiter->run, waiter->context);
    }
}

static void on_looked_up(uv_getaddrinfo_t *uv, int status, struct addrinfo *found)
{
    struct dns_lookup *lookup = CONTAINER_OF(uv, struct dns_lookup, uv);
    if (lookup->name)
        settle(lookup->name, status, found);
    uv_freeaddrinfo(found);
    free(lookup);
}

void dns_resolve(struct dns_name *name, struct deferred *waiter, void (*known)(void *), void *context)
{
    if (loop_now() < name->expires_at) {
        loop_soon(waiter, known, context);
        return;
    }
    *waiter = (struct deferred){.run = known, .context = context};
    list_append(&name->waiters, &waiter->link);
    if (name->lookup)
        return;
    struct dns_lookup *lookup = name->lookup = NEW(struct dns_lookup);
    lookup->name = name;
    int status = uv_getaddrinfo(loop_get(), &lookup->uv, on_looked_up, name->host, NULL,
                                &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    if (status < 0)
        on_looked_up(&lookup->uv, status, NULL);
}

void dns_name_free(struct dns_name *name)
{
    if (!name->lookup)
        return;
    name->lookup->name = NULL;
    uv_cancel((uv_req_t *)&name->lookup->uv);
}
