/* JSON as a stream of events: the one place that drives yajl. */
#pragma once

#include "base/json.h"

/* A handler returns false to stop the parse. */
struct json_handler {
    /* A scalar with its text as in struct json, or the start of a container. */
    bool (*on_value)(void *context, enum json_type type, struct str text);
    bool (*on_key)(void *context, struct str key);
    bool (*on_close)(void *context);
    /* Optional. Whether the text of the next value is of no interest, so that it may be passed on incomplete. */
    bool (*ignores_value)(void *context);
};

struct json_events {
    const struct json_handler *handler;
    void *context;
    struct yajl_handle_t *yajl;
    struct buf held;   /* input kept back while a long token is unfinished */
    size_t stalled;    /* bytes parsed since the last event */
    size_t base64_run; /* how many of the latest bytes, in a long token, were all of that alphabet */
    size_t depth;
    char cause[96]; /* why the parse failed, unless a handler stopped it */
};

/* The longest string or number in a streamed document. */
#define JSON_MAX_TOKEN (16 * MIB)

void json_events_init(struct json_events *events, const struct json_handler *handler, void *context, bool comments);
bool json_events_feed(struct json_events *events, struct str chunk);
/* Feeds the last chunk, which may be empty, and checks that the document is whole. */
bool json_events_finish(struct json_events *events, struct str chunk);
/* How far into the current chunk the parser has read. */
size_t json_events_offset(const struct json_events *events);
/* Harmless on a zeroed or freed parser. */
void json_events_free(struct json_events *events);
