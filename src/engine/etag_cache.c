#include "engine/etag_cache.h"

#include <stdlib.h>

#include "base/timestamp.h"

/* The last requests of a rate limit are left for calls that somebody is waiting for. */
enum { REQUESTS_SPARED = 10, LONGEST_PAUSE_SECONDS = 3600, EARLIEST_EPOCH = 1000000000 };

void etag_cache_forget(struct etag_cache *etag_cache)
{
    for (struct etag_entry *entry; (entry = etag_cache->entries);) {
        etag_cache->entries = entry->next;
        buf_free(&entry->target);
        buf_free(&entry->etag);
        buf_free(&entry->kept);
        free(entry);
    }
}

struct etag_entry *etag_cache_recall(struct etag_cache *etag_cache, const char *target, const struct view *view,
                                     struct buf *headers)
{
    struct etag_entry *entry = etag_cache->entries;
    while (entry && !(entry->view == view && str_is(buf_str(&entry->target), target)))
        entry = entry->next;
    if (!entry) {
        entry = NEW(struct etag_entry);
        *entry = (struct etag_entry){etag_cache->entries, view};
        buf_add_cstr(&entry->target, target);
        etag_cache->entries = entry;
    }
    if (entry->whole)
        buf_printf(headers, "If-None-Match: %s\r\n", buf_cstr(&entry->etag));
    return entry;
}

void etag_entry_open(struct etag_entry *entry, const struct http_headers *headers)
{
    entry->whole = false;
    entry->kept.len = entry->etag.len = 0;
    buf_add(&entry->etag, http_header(headers, "etag"));
}

void etag_entry_close(struct etag_entry *entry)
{
    entry->whole = entry->etag.len > 0 && !str_has_control(buf_str(&entry->etag));
    if (!entry->whole)
        buf_free(&entry->kept);
}

int64_t rate_limit_pause(const struct http_headers *headers, int64_t now)
{
    int64_t remaining = INT64_MAX, reset = 0;
    if (!str_to_int(http_header(headers, "x-ratelimit-remaining"), &remaining))
        str_to_int(http_header(headers, "ratelimit-remaining"), &remaining);
    if (!str_to_int(http_header(headers, "x-ratelimit-reset"), &reset))
        str_to_int(http_header(headers, "ratelimit-reset"), &reset);
    /* RateLimit: "baseline";r=1990;t=600 */
    struct str policies = http_header(headers, "ratelimit");
    for (struct str rest = str_cut(&policies, ','); rest.len > 0;) {
        struct str part = str_trim(str_cut(&rest, ';'));
        if (str_take_prefix(&part, "r="))
            str_to_int(part, &remaining);
        else if (str_take_prefix(&part, "t="))
            str_to_int(part, &reset);
    }
    int64_t until_reset = remaining > REQUESTS_SPARED ? 0 : reset >= EARLIEST_EPOCH ? reset - now : reset;
    int64_t pause = MAX(until_reset, http_retry_after(headers));
    return MIN(MAX(pause, 0), LONGEST_PAUSE_SECONDS);
}

void etag_cache_observe(struct etag_cache *etag_cache, const struct http_response *response)
{
    int64_t pause = rate_limit_pause(&response->headers, timestamp_now());
    etag_cache->charged += response->status != HTTP_STATUS_NOT_MODIFIED;
    etag_cache->pause_seconds = MAX(etag_cache->pause_seconds, pause);
}
