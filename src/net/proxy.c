#include "net/proxy.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "base/secrets.h"
#include "net/crypto.h"

static struct str variable(const char *upper, const char *lower)
{
    struct str value = str_trim(str_of(getenv(upper)));
    return value.len > 0 ? value : str_trim(str_of(getenv(lower)));
}

static bool in_range(struct str range, const char *host)
{
    char network[INET6_ADDRSTRLEN] = "";
    struct str base = str_head(str_cut(&range, '/'), sizeof network - 1);
    memcpy(network, base.data, base.len);
    int family = strchr(host, ':') ? AF_INET6 : AF_INET;
    unsigned char wanted[16], address[16];
    int64_t bits;
    if (!str_to_int(range, &bits) || bits < 0 || bits > (family == AF_INET ? 32 : 128) ||
        inet_pton(family, network, wanted) != 1 || inet_pton(family, host, address) != 1)
        return false;
    for (int64_t bit = 0; bit < bits; bit++)
        if ((wanted[bit / 8] ^ address[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

static bool covers(struct str entry, const struct url *url)
{
    struct str host = str_of(url->host), name;
    if (str_is(entry, "*") || str_equal_nocase(entry, host))
        return true;
    if (str_contains(entry, "/"))
        return in_range(entry, url->host);
    if (str_take_prefix(&entry, "[")) {
        name = str_cut(&entry, ']');
        str_take_prefix(&entry, ":");
    } else {
        name = str_cut(&entry, ':');
    }
    int64_t port;
    if (entry.len > 0 && !(str_to_int(entry, &port) && port == url->port))
        return false;
    str_take_prefix(&name, "*");
    str_take_prefix(&name, ".");
    if (name.len == 0 || name.len > host.len)
        return false;
    size_t start = host.len - name.len;
    return str_equal_nocase(str_skip(host, start), name) && (start == 0 || host.data[start - 1] == '.');
}

bool proxy_is_bypassed(struct str list, const struct url *url)
{
    while (list.len > 0)
        for (struct str entries = str_cut(&list, ','); entries.len > 0;)
            if (covers(str_trim(str_cut(&entries, ' ')), url))
                return true;
    return false;
}

bool proxy_for(struct arena *arena, const struct url *url, const struct proxy **proxy, struct net_failure *failure)
{
    const char *name = url->secure ? "HTTPS_PROXY" : "HTTP_PROXY";
    struct str value = variable(name, url->secure ? "https_proxy" : "http_proxy");
    *proxy = NULL;
    /* A proxy's own loopback is another machine, which must not be handed the token. */
    if (value.len == 0 || host_is_loopback(url->host) || proxy_is_bypassed(variable("NO_PROXY", "no_proxy"), url))
        return true;
    if (!str_contains(value, "://"))
        value = str_of(arena_printf(arena, "http://%.*s", STR_ARG(value)));
    struct proxy *found = ARENA_NEW(arena, struct proxy);
    if (!url_parse(arena, value, &found->url) || found->url.secure) {
        net_fail(failure, NET_PROXY, "%s must have the form http://[USER:PASSWORD@]HOST[:PORT]", name);
        return false;
    }
    found->authorization = "";
    if (found->url.userinfo) {
        struct buf *credentials = arena_buf(arena);
        base64_encode(credentials, str_of(found->url.userinfo));
        found->authorization =
            arena_printf(arena, "Proxy-Authorization: Basic %s\r\n", secrets_keep(arena, buf_str(credentials)));
    }
    *proxy = found;
    return true;
}
