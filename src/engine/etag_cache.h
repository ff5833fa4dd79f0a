/* What something that polls remembers from round to round: replies with their ETags, so that an unchanged one costs a
 * 304, and what the forge says of its rate limit. The forge is asked every time. Zeroed is empty. */
#pragma once

#include "base/view.h"
#include "engine/page_hints.h"
#include "net/http_reply_parser.h"

struct etag_entry {
    struct etag_entry *next;
    const struct view *view;
    struct buf target, etag;
    struct buf kept; /* by the view: an object, or rows that each end in a line break */
    struct page_hints hints;
    bool whole;
};

struct etag_cache {
    struct etag_entry *entries;
    /* The owner reads and resets these. */
    int64_t charged;       /* replies other than 304 */
    int64_t pause_seconds; /* that the forge asked for, or until a rate limit that is nearly spent starts again */
};

/* Not while a request that uses the cache is pending. Leaves it usable. */
void etag_cache_forget(struct etag_cache *etag_cache);

/* For fetch.c. A round asks for one target only once at a time. Adds If-None-Match to `headers` where it can. */
struct etag_entry *etag_cache_recall(struct etag_cache *etag_cache, const char *target, const struct view *view,
                                     struct buf *headers);
void etag_entry_open(struct etag_entry *entry, const struct http_headers *headers);
void etag_entry_close(struct etag_entry *entry);
void etag_cache_observe(struct etag_cache *etag_cache, const struct http_response *response);

/* The seconds to leave the forge alone, by these headers; `now` is in seconds since 1970. */
int64_t rate_limit_pause(const struct http_headers *headers, int64_t now);
