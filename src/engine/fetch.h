/* The operation that sends one request to the call's forge. */
#pragma once

#include "engine/page_hints.h"
#include "engine/request.h"

struct response {
    struct outcome outcome;
    /* What the view kept: an object, or for a list an array. NULL after a failure, a tolerated status or an empty
     * reply. */
    struct json *json;
    struct http_headers headers; /* with keep_headers */
};

/* `answer` may be NULL. The result is for fetch_pause, and is valid as long as the call's arena. */
struct fetch *call_fetch(struct call *call, const struct request *request, struct response *response);
/* Back-pressure for a sink. Harmless once the fetch has settled. */
void fetch_pause(struct fetch *fetch, bool paused);

/* For the engine: the same, leaving the view's output as text, with no tree built. */
struct text_response {
    struct response response;
    struct buf *text; /* set by the caller; a list's rows each end in a line break */
    /* Optional, for a list: decides whether a row is kept. `index` counts from 0, and starts again after a retry. */
    bool (*keep)(void *context, int64_t index, struct str row);
    void *context;
    int64_t row_count; /* kept or not */
    struct page_hints hints;
};

struct fetch *call_fetch_text(struct call *call, const struct request *request, struct text_response *response);
