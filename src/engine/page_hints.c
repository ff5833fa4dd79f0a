#include "engine/page_hints.h"

void page_hints_read(struct page_hints *hints, const struct http_headers *headers)
{
    struct str links = http_header(headers, "link");
    hints->has_links = links.len > 0;
    hints->links_next = str_contains(links, "rel=\"next\"");
    if (!str_to_int(http_header(headers, "x-total-count"), &hints->total))
        str_to_int(http_header(headers, "x-total"), &hints->total);
}
