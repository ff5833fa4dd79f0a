/* A push parser for one HTTP request. It does no I/O, and stops after the head so that its owner can decide. */
#pragma once

#include <llhttp.h>

#include "net/http_headers.h"

/* What the client sent. */
struct http_incoming {
    llhttp_method_t method;
    struct str path, query; /* as sent, not decoded */
    struct http_headers headers;
    int64_t length; /* of the body as declared, or -1 when it is chunked */
    bool is_http11, keep_alive;
    struct buf body;
};

enum request_event { REQUEST_NEEDS_INPUT, REQUEST_HEAD, REQUEST_WHOLE, REQUEST_REFUSED };

struct http_request_parser {
    llhttp_t llhttp;
    struct http_incoming request;
    struct buf target;
    size_t max_head, max_body; /* max_body may be set after the head */
    enum request_event reached;
    int status; /* of a refusal, and its cause */
    const char *cause;
};

void http_request_parser_init(struct http_request_parser *parser, size_t max_head);
/* Consumes from `input` up to the next event. After REQUEST_HEAD, call it again even with no input left. */
enum request_event http_request_parser_feed(struct http_request_parser *parser, struct str *input);
void http_request_parser_free(struct http_request_parser *parser);
