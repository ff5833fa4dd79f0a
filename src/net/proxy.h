/* The HTTP proxy that the environment names for a URL. */
#pragma once

#include "net/failure.h"
#include "net/url.h"

struct proxy {
    struct url url;
    const char *authorization; /* a whole header line, or "" */
};

/* Sets `proxy`, to NULL for a direct connection. False when the variable's value cannot be used. */
bool proxy_for(struct arena *arena, const struct url *url, const struct proxy **proxy, struct net_failure *failure);
/* Whether a NO_PROXY list covers a URL: by domain suffix, address or range, each with an optional port. */
bool proxy_is_bypassed(struct str list, const struct url *url);
