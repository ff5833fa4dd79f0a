/* An HTTP reply, and a gzip stream, read the same however they are split, and are whole only at their stated length. */
#include <inttypes.h>

#include "base/gzip.h"
#include "net/http_reply_parser.h"
#include "support/fuzz.h"

struct reading {
    struct buf *out;
    size_t body_len;
};

static bool on_head(void *context, struct http_response *response)
{
    const struct reading *reading = context;
    REQUIRE(reading->out->len == 0 && response->status >= HTTP_STATUS_OK && response->length >= -1);
    REQUIRE(http_retry_after(&response->headers) >= -1);
    buf_printf(reading->out, "%d %" PRId64 "\n", response->status, response->length);
    buf_add(reading->out, buf_str(&response->headers.lines));
    return true;
}

static bool on_body(void *context, struct str bytes)
{
    struct reading *reading = context;
    REQUIRE(reading->out->len > 0);
    reading->body_len += bytes.len;
    buf_add(reading->out, bytes);
    return true;
}

static struct str read_reply(struct arena *arena, struct str input, bool split)
{
    static const struct http_reply_handler handler = {on_head, on_body};
    struct reading reading = {arena_buf(arena)};
    struct http_reply_parser parser;
    http_reply_parser_init(&parser, &handler, &reading);
    bool sound = true;
    while (sound && !parser.complete && input.len > 0)
        sound = http_reply_parser_feed(&parser, fuzz_piece(arena, &input, split));
    REQUIRE(sound == !parser.error);
    if (sound && !parser.complete)
        http_reply_parser_close(&parser);
    const struct http_response *response = &parser.response;
    bool bodiless = response->status == HTTP_STATUS_NO_CONTENT || response->status == HTTP_STATUS_NOT_MODIFIED;
    REQUIRE(!parser.complete || bodiless || response->length < 0 || (size_t)response->length == reading.body_len);
    buf_printf(reading.out, "\n%d %d %d", sound, parser.complete, parser.reusable && input.len == 0);
    http_reply_parser_free(&parser);
    return buf_str(reading.out);
}

/* Empty unless the stream is whole. */
static struct str unzip(struct arena *arena, struct str input, bool split)
{
    struct buf *out = arena_buf(arena);
    struct gunzip gunzip = {0};
    bool sound = true;
    while (sound && input.len > 0) {
        char space[256];
        struct str piece = fuzz_piece(arena, &input, split), output;
        do {
            sound = gunzip_step(&gunzip, &piece, space, sizeof space, &output);
            if (sound)
                buf_add(out, output);
        } while (sound && (piece.len > 0 || output.len == sizeof space));
    }
    buf_add_char(out, '.');
    bool whole = sound && gunzip.ended;
    gunzip_free(&gunzip);
    return whole ? buf_str(out) : STR("");
}

void fuzz_one(struct arena *arena, struct str input)
{
    REQUIRE(str_equal(read_reply(arena, input, false), read_reply(arena, input, true)));
    REQUIRE(str_equal(unzip(arena, input, false), unzip(arena, input, true)));
}
