/* What a reply says about the list that it is a page of. */
#pragma once

#include "net/http_headers.h"

struct page_hints {
    int64_t total; /* as the forge states it, or -1 */
    bool has_links, links_next;
};

/* Leaves the total as it is when the headers state none. */
void page_hints_read(struct page_hints *hints, const struct http_headers *headers);
