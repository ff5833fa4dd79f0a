/* The header section of an HTTP message, collected from llhttp's pieces. */
#pragma once

#include "base/buf.h"

struct http_headers {
    struct buf lines; /* "name:value\n" for each */
};

/* Adds part of a name or value, or the ":" or "\n" that ends one. False once there would be over `limit` bytes. */
bool http_headers_add(struct http_headers *headers, struct str piece, size_t limit);
/* The first value of that name, trimmed. Its `data` is NULL when there is none. */
struct str http_header(const struct http_headers *headers, const char *name);
/* Finds the next value of that name in `lines`, and moves `lines` past it. */
bool http_header_next(struct str *lines, const char *name, struct str *value);
/* The date in that header as seconds since 1970, or -1. */
int64_t http_header_time(const struct http_headers *headers, const char *name);
/* The seconds that Retry-After asks for, or -1. */
int64_t http_retry_after(const struct http_headers *headers);
