#include "net/proxy.h"

#include <stdlib.h>

#include "base/secrets.h"
#include "crypto/crypto.h"
#include "net/ip.h"

static struct str variable(const char *upper, const char *lower)
{
    struct str value = str_trim(str_of(getenv(upper)));
    return value.len > 0 ? value : str_trim(str_of(getenv(lower)));
}

static bool in_range(struct str entry, struct str host)
{
    struct ip_range range;
    struct in6_addr address;
    bool same_family = str_contains(entry, ":") == str_contains(host, ":");
    return same_family && ip_range_parse(entry, &range) && ip_parse(host, &address) && ip_in_range(&address, &range);
}

static bool covers(struct str entry, const struct url *url)
{
    struct str host = str_of(url->host), name;
    if (str_is(entry, "*") || str_equal_nocase(entry, host))
        return true;
    if (str_contains(entry, "/"))
        return in_range(entry, host);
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
    struct proxy *found = ARENA_NEW(arena, struct proxy);
    if (!url_parse_assuming(arena, "http", value, &found->url) || found->url.secure) {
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
