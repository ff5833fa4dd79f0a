#include <inttypes.h>

#include "net/http_reply_parser.h"
#include "support/check.h"

static bool on_head(void *out, struct http_response *response)
{
    buf_printf(out, "%d length=%" PRId64 " note=%.*s body=", response->status, response->length,
               STR_ARG(http_header(&response->headers, "x-note")));
    return true;
}

static bool on_body(void *out, struct str bytes)
{
    buf_add(out, bytes);
    return true;
}

/* The peer closes the connection after the last piece. */
static void describe_reply(struct pieces *pieces, struct buf *out)
{
    static const struct http_reply_handler handler = {on_head, on_body};
    struct http_reply_parser parser;
    http_reply_parser_init(&parser, &handler, out);
    bool valid = true;
    for (struct str piece; valid && !parser.complete && next_piece(pieces, &piece);)
        valid = http_reply_parser_feed(&parser, piece);
    if (valid && !parser.complete)
        http_reply_parser_close(&parser);
    bool reusable = parser.reusable && pieces->input.len == 0;
    buf_add_cstr(out, parser.error ? "(malformed)" : !parser.complete ? "(cut off)" : reusable ? "(keep)" : "(close)");
    http_reply_parser_free(&parser);
}

#define OK "HTTP/1.1 200 OK\r\n"

static void check(const char *reply, const char *expected)
{
    assert_any_split(describe_reply, str_of(reply), expected);
}

TEST(each_framing)
{
    check(OK "X-Empty:\r\nX-NOTE:  a: b \r\nContent-Length: 5\r\n\r\nhello", "200 length=5 note=a: b body=hello(keep)");
    check(OK "Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nX-Note: late\r\n\r\n",
          "200 length=-1 note= body=hello(keep)");
    check("HTTP/1.0 200 OK\r\n\r\nhello", "200 length=-1 note= body=hello(close)");
    check("HTTP/1.1 204\r\n\r\n", "204 length=-1 note= body=(keep)");
    check(OK "Connection: close\r\nContent-Length: 0\r\n\r\n", "200 length=0 note= body=(close)");
}

TEST(interim_replies_leave_no_trace)
{
    check("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nX-Note: early\r\n\r\n" OK
          "X-Note: final\r\nContent-Length: 1\r\n\r\nx",
          "200 length=1 note=final body=x(keep)");
}

TEST(bytes_after_a_reply_spoil_the_connection)
{
    check(OK "Content-Length: 1\r\n\r\nx" OK "Content-Length: 1\r\n\r\ny", "200 length=1 note= body=x(close)");
}

TEST(a_short_reply_is_never_complete)
{
    check(OK "Content-Length: 9\r\n\r\nhello", "200 length=9 note= body=hello(cut off)");
    check(OK "Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n", "200 length=-1 note= body=hello(cut off)");
    check(OK "X-Note: a", "(cut off)");
}

TEST(ambiguous_framing_is_malformed)
{
    check(OK "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxy", "(malformed)");
    check(OK "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "(malformed)");
    check(OK "Transfer-Encoding: chunked\r\n\r\nxyz\r\n", "200 length=-1 note= body=(malformed)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_framing),
        cmocka_unit_test(interim_replies_leave_no_trace),
        cmocka_unit_test(bytes_after_a_reply_spoil_the_connection),
        cmocka_unit_test(a_short_reply_is_never_complete),
        cmocka_unit_test(ambiguous_framing_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
