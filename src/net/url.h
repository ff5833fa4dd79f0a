#pragma once

#include "base/arena.h"

/* An absolute http or https URL. */
struct url {
    bool secure;
    const char *host; /* lower case, without brackets or a trailing dot */
    uint16_t port;
    const char *authority; /* as in a Host header */
    const char *target;    /* path and query, starting with a slash */
    const char *userinfo;  /* decoded; NULL when absent */
};

bool url_parse(struct arena *arena, struct str text, struct url *url);
/* The same, for text that may leave out its scheme. */
bool url_parse_assuming(struct arena *arena, const char *scheme, struct str text, struct url *url);
/* Resolves a reference, such as a Location header, against `base`. */
bool url_resolve(struct arena *arena, const struct url *base, struct str reference, struct url *url);
bool url_same_origin(const struct url *a, const struct url *b);
/* "https://host:port" */
const char *url_origin(struct arena *arena, const struct url *url);
/* The origin and the target. */
const char *url_text(struct arena *arena, const struct url *url);
/* Whether a host name or address, as in struct url, can only mean this machine. */
bool host_is_loopback(const char *host);

/* Percent-encodes every byte that is not unreserved or in `keep`. */
void url_encode(struct buf *out, struct str text, const char *keep);
/* The result ends in a NUL, and may hold others. */
struct str url_decode(struct arena *arena, struct str text, bool plus_is_space);
