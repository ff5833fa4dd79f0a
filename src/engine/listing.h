/* Reads a stretch of a list, whatever the endpoint's way of paging and the server's cap on a page. */
#pragma once

#include "engine/fetch.h"
#include "engine/page_place.h"

/* Reading a whole list, or filtering one, stops after this many pages unless the listing says otherwise. */
#define LISTING_MAX_PAGES 400

struct listing {
    struct request request;
    int64_t skip, take;       /* take 0 is everything */
    struct row_filter filter; /* skipping and counting apply to the rows that pass it */
    int64_t max_pages;
    bool may_stop;          /* reaching max_pages sets `stopped`, instead of being an error */
    size_t max_bytes;       /* stop once the rows are larger than this; 0 for no such limit */
    bool text_only;         /* leave `json` out */
    bool is_page;           /* it is the call's page: `skip` follows its place, and `following` is wanted */
    bool reads_ahead;       /* after a full page of a list with no total, ask for several at once */
    const bool *has_enough; /* optional: once the filter sets this, no further page is asked for */
};

struct rows {
    struct outcome outcome; /* for an optional request */
    struct buf *text;       /* compact JSON, each row ending in a line break */
    struct json *json;      /* the same rows as an array; NULL after a failure */
    int64_t count;
    int64_t withheld; /* by the connection's allow-list */
    int64_t total;    /* of the whole list, or -1 when unknown */
    bool more;        /* there are rows after these */
    int64_t stopped;  /* the number of pages after which reading stopped with the list unfinished, or 0 */

    /* Of the call's page. */
    struct str following; /* the row after these, or empty */
    int64_t shift;        /* how far the page's start has moved since its place was noted */
    bool lost_place;      /* the row that it should start with is gone, so rows may repeat */
};

/* An operation. The listing and its variables are copied. */
void call_list(struct call *call, const struct listing *listing, struct rows *rows);
/* Fills `rows`, which has its total, with the call's page out of `lines`: rows of a list from position `first` on. */
void rows_take_page(struct call *call, struct rows *rows, struct str lines, int64_t first);
