/* Reads an adapter's sources into rows of the model. */
#pragma once

#include "engine/listing.h"
#include "forge/adapter.h"

struct reading {
    const struct source *source;
    const struct var *vars;
    const char *action; /* such as "list runs", for the error of a server that is too old */
    bool optional;
    /* For lists, as in a listing; but `keep` sees rows of the model. */
    int64_t skip, take, max_pages;
    bool (*keep)(struct call *call, void *context, const struct json *row);
    void *context;
};

struct found {
    struct outcome outcome; /* for an optional reading */
    struct json *json;      /* a row, or an array of them; NULL after a failure */
    struct rows page;       /* of a list: its total, and whether there is more */
};

/* Operations. The reading and its variables are copied. With max_pages, a list may stop there. */
void call_read_row(struct call *call, const struct reading *reading, struct found *found);
void call_read_rows(struct call *call, const struct reading *reading, struct found *found);

const struct adapter *call_adapter(const struct call *call);
/* Fails the call, and returns false, when the forge lacks the source. */
bool require_source(struct call *call, const struct source *source, const char *action);
/* A GET of the source. `vars` are copied. */
struct request source_request(struct call *call, const struct source *source, const struct var *vars);
