/* An HTTP request reads the same however it is split, and stays within its limits. */
#include <inttypes.h>

#include "net/http_request_parser.h"
#include "support/fuzz.h"

enum { MAX_HEAD = 300, MAX_BODY = 100 };

static void describe_head(struct buf *out, const struct http_incoming *request)
{
    REQUIRE(request->path.len + request->query.len + request->headers.lines.len <= MAX_HEAD);
    REQUIRE(!str_has_control(request->path) && !str_has_control(request->query));
    REQUIRE(!str_contains(buf_str(&request->headers.lines), "\r"));
    buf_printf(out, "%d %.*s ?%.*s %" PRId64 " %d host=%.*s\n", request->method, STR_ARG(request->path),
               STR_ARG(request->query), request->length, request->keep_alive,
               STR_ARG(http_header(&request->headers, "host")));
    buf_add(out, buf_str(&request->headers.lines));
}

static struct str read_request(struct arena *arena, struct str input, bool split)
{
    struct buf *out = arena_buf(arena);
    struct http_request_parser parser;
    http_request_parser_init(&parser, MAX_HEAD);
    parser.max_body = MAX_BODY;
    enum request_event event = REQUEST_NEEDS_INPUT;
    struct str piece = STR("");
    while (event == REQUEST_HEAD || (event == REQUEST_NEEDS_INPUT && input.len > 0)) {
        if (event == REQUEST_NEEDS_INPUT)
            piece = fuzz_piece(arena, &input, split);
        event = http_request_parser_feed(&parser, &piece);
        if (event == REQUEST_HEAD)
            describe_head(out, &parser.request);
    }
    const struct http_incoming *request = &parser.request;
    if (event == REQUEST_WHOLE) {
        REQUIRE(request->body.len <= MAX_BODY && (request->length < 0 || request->body.len == (size_t)request->length));
        buf_add(out, buf_str(&request->body));
        buf_printf(out, "\n%zu bytes are the next request's", piece.len + input.len);
    }
    REQUIRE(event != REQUEST_REFUSED || (parser.status >= HTTP_STATUS_BAD_REQUEST && parser.cause));
    http_request_parser_free(&parser);
    return buf_str(out);
}

void fuzz_one(struct arena *arena, struct str input)
{
    REQUIRE(str_equal(read_request(arena, input, false), read_request(arena, input, true)));
}
