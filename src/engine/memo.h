/* What something that polls remembers from round to round: replies with their ETags, so that an unchanged one costs a
 * 304, and what the forge says of its rate limit. The forge is asked every time. Zeroed is empty. */
#pragma once

#include "base/view.h"
#include "engine/page_hints.h"
#include "net/http_reply_parser.h"

struct memo_reply {
    struct memo_reply *next;
    const struct view *view;
    struct buf target, etag;
    struct buf kept; /* by the view: an object, or rows that each end in a line break */
    struct page_hints hints;
    bool whole;
};

struct memo {
    struct memo_reply *replies;
    /* The owner reads and resets these. */
    int64_t charged;       /* replies other than 304 */
    int64_t pause_seconds; /* that the forge asked for, or until a rate limit that is nearly spent starts again */
};

/* Not while a request that uses the memo is pending. Leaves it usable. */
void memo_forget(struct memo *memo);

/* For fetch.c. A round asks for one target only once at a time. Adds If-None-Match to `headers` where it can. */
struct memo_reply *memo_recall(struct memo *memo, const char *target, const struct view *view, struct buf *headers);
void memo_reply_open(struct memo_reply *reply, const struct http_headers *headers);
void memo_reply_close(struct memo_reply *reply);
void memo_observe(struct memo *memo, const struct http_response *response);

/* The seconds to leave the forge alone, by these headers; `now` is in seconds since 1970. */
int64_t rate_limit_pause(const struct http_headers *headers, int64_t now);
