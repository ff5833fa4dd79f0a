/* Reads a stretch of a list, whatever the endpoint's way of paging and the server's cap on a page. */
#pragma once

#include "engine/fetch.h"

/* Reading a whole list, or filtering one, stops after this many pages unless the listing says otherwise. */
#define LISTING_MAX_PAGES 400

struct listing {
    struct request request; /* with a view; paging is added to its route, and `list` is implied */
    int64_t skip, take;     /* take 0 is everything */
    /* Optional filter, over the fields that the request keeps. Skipping and counting then apply to the rows that pass.
     */
    bool (*keep)(struct call *call, void *context, const struct json *row);
    void *context;
    int64_t max_pages;
    bool may_stop;    /* reaching max_pages sets `stopped`, instead of being an error */
    size_t max_bytes; /* stop once the rows are larger than this; 0 for no such limit */
};

struct rows {
    struct outcome outcome; /* for an optional request */
    struct buf *text;       /* compact JSON, each row ending in a line break */
    int64_t count;
    int64_t total;   /* of the whole list, or -1 when unknown */
    bool more;       /* there are rows after these */
    int64_t stopped; /* the number of pages after which reading stopped with the list unfinished, or 0 */
};

/* An operation. The listing and its variables are copied. */
void call_list(struct call *call, const struct listing *listing, struct rows *rows);
/* The rows as an array. */
struct json *rows_json(struct call *call, const struct rows *rows);
