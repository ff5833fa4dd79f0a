#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "net/http_request_parser.h"

enum { MAX_HEAD = 120, MAX_BODY = 10, MUTATIONS = 20000 };

static const struct {
    const char *wire, *expected;
} cases[] = {
    {"GET /a?b=c HTTP/1.1\r\nHost: x\r\n\r\nNEXT", "GET /a b=c 0 keep [Host:x\n] body= rest=4"},
    {"\r\nPOST / HTTP/1.0\r\nContent-Length: 2\r\n\r\nabNEXT", "POST /  2 close [Content-Length:2\n] body=ab rest=4"},
    {"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2;x=y\r\nbc\r\n0\r\nMcp-Name: late\r\n\r\n",
     "POST /  -1 keep [Transfer-Encoding:chunked\n] body=abc rest=0"},
    {"POST / HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: h2c\r\nContent-Length: 1\r\n\r\na",
     "POST /  1 keep [Connection:upgrade\nUpgrade:h2c\nContent-Length:1\n] body=a rest=0"},
    {"GET / HTTP/1.1\r\nA:\r\nConnection: close\r\n\r\n", "GET /  0 close [A:\nConnection:close\n] body= rest=0"},
    {"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\na", "unfinished"},
    {"POST / HTTP/1.1\r\nContent-Length: 11\r\n\r\n0123456789a", "413"},
    {"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab", "400"},
    {"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "400"},
    {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\nab", "400"},
    {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", "400"},
    {"POST / HTTP/1.1\r\nTransfer-Encoding: \r\nContent-Length: 1\r\n\r\na", "400"},
    {"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "400"},
    {"GET / HTTP/1.1\r\nA: b\r\n c\r\n\r\n", "400"},
    {"GET / HTTP/1.1\r\nA: b\nC: d\r\n\r\n", "400"},
    {"GET / HTTP/2.0\r\n\r\n", "505"},
};

/* Feeds `first` bytes, then `step` at a time, and describes what came of it. */
static void parse(struct buf *out, struct str wire, size_t first, size_t step)
{
    struct http_request_parser parser;
    http_request_parser_init(&parser, MAX_HEAD);
    parser.max_body = MAX_BODY;
    enum request_event event = REQUEST_NEEDS_INPUT;
    for (size_t size = first; event == REQUEST_NEEDS_INPUT && wire.len > 0; size = step) {
        struct str piece = str_head(wire, size);
        size_t offered = piece.len;
        while ((event = http_request_parser_feed(&parser, &piece)) == REQUEST_HEAD)
            continue;
        wire = str_skip(wire, offered - piece.len);
    }
    const struct http_incoming *request = &parser.request;
    assert_true(request->body.len <= MAX_BODY && parser.target.len + request->headers.lines.len <= MAX_HEAD);
    out->len = 0;
    if (event == REQUEST_WHOLE)
        buf_printf(out, "%s %.*s %.*s %d %s [%.*s] body=%.*s rest=%zu", llhttp_method_name(request->method),
                   STR_ARG(request->path), STR_ARG(request->query), (int)request->length,
                   request->keep_alive ? "keep" : "close", STR_ARG(request->headers.lines), STR_ARG(request->body),
                   wire.len);
    else if (event == REQUEST_REFUSED)
        buf_add_int(out, parser.status);
    else
        buf_add_cstr(out, "unfinished");
    http_request_parser_free(&parser);
}

static void any_split_gives_the_same_request(void **state)
{
    (void)state;
    struct buf got = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct str wire = str_of(cases[i].wire);
        for (size_t at = 0; at <= wire.len; at++) {
            parse(&got, wire, at, at == 0 ? 1 : wire.len);
            assert_string_equal(buf_cstr(&got), cases[i].expected);
        }
    }
    buf_free(&got);
}

static size_t random_below(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((*seed >> 33) * bound >> 31);
}

static void damaged_requests_do_not_depend_on_the_split(void **state)
{
    (void)state;
    static const char bytes[] = "\r\n :;0129aF\t\0\xff/?";
    struct buf whole = {0}, split = {0};
    uint64_t seed = 1;
    for (int round = 0; round < MUTATIONS; round++) {
        char *text = must(strdup(cases[random_below(&seed, COUNT_OF(cases))].wire));
        struct str wire = str_of(text);
        for (size_t edits = 1 + random_below(&seed, 3); edits > 0; edits--) {
            size_t at = random_below(&seed, wire.len);
            text[at] = bytes[random_below(&seed, sizeof bytes - 1)];
        }
        parse(&whole, wire, wire.len, wire.len);
        size_t first = random_below(&seed, wire.len);
        parse(&split, wire, first, 1 + random_below(&seed, 8));
        free(text);
        assert_string_equal(buf_cstr(&whole), buf_cstr(&split));
    }
    buf_free(&whole);
    buf_free(&split);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_split_gives_the_same_request),
        cmocka_unit_test(damaged_requests_do_not_depend_on_the_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
