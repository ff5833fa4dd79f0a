#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "support/check.h"

static const char text[] = "again and again and again and again and again and again and again, and once more";

static void add_member(struct buf *out, struct str content)
{
    z_stream zlib = {.next_in = (const Bytef *)content.data, .avail_in = (uInt)content.len, .avail_out = KIB};
    zlib.next_out = (Bytef *)buf_reserve(out, KIB);
    assert_int_equal(deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    out->len += zlib.total_out;
    deflateEnd(&zlib);
}

static void inflate_pieces(struct pieces *pieces, struct buf *out)
{
    struct gunzip gunzip = {0};
    char space[5]; /* so that output is often left waiting */
    bool valid = true;
    for (struct str piece, output; valid && next_piece(pieces, &piece);) {
        do {
            valid = gunzip_step(&gunzip, &piece, space, sizeof space, &output);
            buf_add(out, output);
        } while (valid && (piece.len > 0 || output.len == sizeof space));
    }
    if (!valid || !gunzip.ended) {
        out->len = 0;
        buf_add_cstr(out, valid ? "cut off" : "corrupt");
    }
    gunzip_free(&gunzip);
}

TEST(members_join_up_at_any_split)
{
    struct buf zipped = {0};
    add_member(&zipped, str_head(str_of(text), 40));
    add_member(&zipped, STR(""));
    add_member(&zipped, str_skip(str_of(text), 40));
    assert_any_split(inflate_pieces, buf_str(&zipped), text);
    buf_free(&zipped);
}

TEST(damage_is_noticed_at_any_split)
{
    struct buf zipped = {0};
    add_member(&zipped, str_of(text));
    for (size_t len = 0; len < zipped.len; len++)
        assert_any_split(inflate_pieces, str_head(buf_str(&zipped), len), "cut off");
    zipped.data[zipped.len - 8] ^= 1;
    assert_any_split(inflate_pieces, buf_str(&zipped), "corrupt");
    assert_any_split(inflate_pieces, str_of(text), "corrupt");
    buf_free(&zipped);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_join_up_at_any_split),
        cmocka_unit_test(damage_is_noticed_at_any_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
