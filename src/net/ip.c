#include "net/ip.h"

#include <arpa/inet.h>

enum { IPV4_AT = 12, IPV6_BITS = 128, IPV4_BITS = 32 };

static struct in6_addr mapped(struct in_addr v4)
{
    struct in6_addr address = {.s6_addr = {[IPV4_AT - 2] = 0xFF, 0xFF}};
    memcpy(address.s6_addr + IPV4_AT, &v4, sizeof v4);
    return address;
}

bool ip_parse(struct str text, struct in6_addr *address)
{
    char terminated[INET6_ADDRSTRLEN] = "";
    struct in_addr v4;
    if (text.len == 0 || text.len >= sizeof terminated)
        return false;
    memcpy(terminated, text.data, text.len);
    if (inet_pton(AF_INET, terminated, &v4) != 1)
        return inet_pton(AF_INET6, terminated, address) == 1;
    *address = mapped(v4);
    return true;
}

bool ip_range_parse(struct str text, struct ip_range *range)
{
    bool has_bits = str_contains(text, "/");
    struct str address = str_cut(&text, '/');
    int64_t most = str_contains(address, ":") ? IPV6_BITS : IPV4_BITS, bits = most;
    if (!ip_parse(address, &range->address) || (has_bits && !str_to_int(text, &bits)) || bits < 0 || bits > most)
        return false;
    range->bits = (unsigned)(IPV6_BITS - most + bits);
    return true;
}

bool ip_in_range(const struct in6_addr *address, const struct ip_range *range)
{
    unsigned whole = range->bits / 8, rest = range->bits % 8;
    return memcmp(address, &range->address, whole) == 0 &&
           (rest == 0 || (address->s6_addr[whole] ^ range->address.s6_addr[whole]) >> (8 - rest) == 0);
}

struct in6_addr ip_of_socket(const struct sockaddr_storage *socket)
{
    return socket->ss_family == AF_INET6 ? ((const struct sockaddr_in6 *)socket)->sin6_addr
                                         : mapped(((const struct sockaddr_in *)socket)->sin_addr);
}

const char *ip_subscriber(struct arena *arena, struct in6_addr address)
{
    char *text = arena_alloc(arena, INET6_ADDRSTRLEN);
    if (IN6_IS_ADDR_V4MAPPED(&address))
        return inet_ntop(AF_INET, address.s6_addr + IPV4_AT, text, INET6_ADDRSTRLEN);
    memset(address.s6_addr + sizeof address / 2, 0, sizeof address / 2);
    return inet_ntop(AF_INET6, &address, text, INET6_ADDRSTRLEN);
}
