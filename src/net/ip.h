/* IP addresses and ranges. IPv4 is held in its IPv6-mapped form, so both compare alike. */
#pragma once

#include <netinet/in.h>

#include "base/arena.h"

struct ip_range {
    struct in6_addr address;
    unsigned bits;
};

bool ip_parse(struct str text, struct in6_addr *address);
/* An address alone, or with "/bits". */
bool ip_range_parse(struct str text, struct ip_range *range);
bool ip_in_range(const struct in6_addr *address, const struct ip_range *range);
struct in6_addr ip_of_socket(const struct sockaddr_storage *socket);
/* What one subscriber holds, as text: an IPv4 address, or an IPv6 /64. */
const char *ip_subscriber(struct arena *arena, struct in6_addr address);
