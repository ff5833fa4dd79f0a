/* Turns a reply's JSON into rows of the model as it arrives: the endpoint's view, its adapter, the connection's
 * allow-list, the caller's filter, and the choice of fields, in that order. */
#pragma once

#include "engine/call.h"
#include "engine/etag_cache.h"

struct row_filter {
    bool (*keep)(struct call *call, void *context, const struct json *row); /* optional */
    void *context;
    field_set fields; /* that `keep` reads, beyond those that the request asks for */
    /* A reply that breaks off is asked for again, so `keep` may see a row twice. With this, the request fails instead.
     */
    bool is_cumulative;
};

struct decoded {
    /* Set by the caller. */
    struct buf *text; /* a list's rows each end in a line break */
    struct row_filter filter;
    /* Optional: takes the rows in place of `text`. `index` counts from 0, and starts again after a retry. */
    void (*on_row)(void *context, int64_t index, struct str row);
    void *context;
    bool unfiltered; /* by the allow-list, for rows that are only counted */

    int64_t row_count; /* as the forge sent them */
    int64_t withheld;  /* by the allow-list */
    struct page_hints hints;
};

struct decoder {
    struct call *call;
    const struct endpoint *endpoint;
    field_set fields; /* of the model; 0 for all */
    struct decoded *output;
    struct etag_entry *cached; /* or NULL */

    struct view_reader reader;
    struct buf row;
    size_t text_start;
    int64_t delivered;
    bool is_reading, rewrites, checks_repository, notes_sources;
};

/* Whether the allow-list can take rows out of this endpoint's replies. */
bool decoder_withholds(const struct call *call, enum endpoint_id id);

/* Once the first group of members is set. */
void decoder_init(struct decoder *decoder);
/* Forgets any earlier reply to the same request, and gets ready for this one's body. */
void decoder_start(struct decoder *decoder, const struct http_headers *headers);
/* These two return what is wrong with the JSON, or NULL. */
const char *decoder_feed(struct decoder *decoder, struct str bytes);
const char *decoder_finish(struct decoder *decoder);
/* In place of those two, for a 304: decodes the cached reply. */
void decoder_replay(struct decoder *decoder, const struct http_headers *headers);
/* The bytes that it holds. */
size_t decoder_size(const struct decoder *decoder);
/* Takes back what it wrote. */
void decoder_discard(struct decoder *decoder);
void decoder_free(struct decoder *decoder);
