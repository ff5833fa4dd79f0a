/* A push parser for the HTTP replies on one connection. */
#pragma once

#include <llhttp.h>

#include "net/http_headers.h"

struct http_response {
    int status;
    int64_t length; /* of the body as it is delivered, or -1 when unknown */
    struct http_headers headers;
};

struct http_reply_handler {
    /* Each returns false to abandon the connection. Interim (1xx) replies are skipped. */
    bool (*on_head)(void *context, struct http_response *response);
    bool (*on_body)(void *context, struct str bytes);
};

struct http_reply_parser {
    llhttp_t llhttp;
    const struct http_reply_handler *handler;
    void *context;
    struct http_response response;
    bool has_head, complete;
    bool reusable; /* once complete: the connection can carry another request */
    const char *error;
};

void http_reply_parser_init(struct http_reply_parser *parser, const struct http_reply_handler *handler, void *context);
/* Gets ready for the next reply. */
void http_reply_parser_reset(struct http_reply_parser *parser);
/* False when a handler gave up, or, with `error` set, when the reply is malformed. */
bool http_reply_parser_feed(struct http_reply_parser *parser, struct str bytes);
/* The peer closed the connection, which completes a reply that has no stated length. */
void http_reply_parser_close(struct http_reply_parser *parser);
void http_reply_parser_free(struct http_reply_parser *parser);
