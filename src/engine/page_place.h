/* Where a page of a list starts. A caller who closes each page's issues shortens the list while paging through it, so
 * an offset would skip rows. `next_page` therefore also names the first row that has not been shown, which the caller
 * has had no reason to change, and the next page starts wherever that row is by then. */
#pragma once

#include "engine/call.h"

struct page_place {
    int64_t position;  /* of the row, when the place was noted */
    int64_t anchor;    /* the row's fingerprint, or 0 */
    int64_t remaining; /* the rows from it to the end, or 0 when unknown */
};

/* What the call's page and limit ask for. */
struct page_place page_place_of(const struct call *call);
/* The value of `next_page` that leads there. */
int64_t page_place_encode(const struct call *call, struct page_place place);
/* The fingerprint of a row of the call's tool, or 0 when nothing identifies the row. */
int64_t page_place_anchor(const struct call *call, struct str row);
/* Where the row would be in a list that now has `total` rows (or -1), if only rows before it came or went. */
int64_t page_place_expected(struct page_place place, int64_t total);
/* The row's position among `rows`, which are lines of JSON from position `first` on; or -1. */
int64_t page_place_find(const struct call *call, struct page_place place, struct str rows, int64_t first,
                        int64_t total);
