#include <mbedtls/base64.h>

#include "crypto/crypto.h"
#include "support/check.h"

TEST(every_length_is_encoded_as_mbed_tls_does_and_comes_back)
{
    unsigned char bytes[300], expected[2 * sizeof bytes];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(i * 167);
    for (size_t len = 0; len <= sizeof bytes; len++) {
        struct str plain = {(const char *)bytes, len};
        struct buf text = {0}, back = {0};
        size_t expected_len;
        assert_int_equal(mbedtls_base64_encode(expected, sizeof expected, &expected_len, bytes, len), 0);
        base64_encode(&text, plain);
        assert_true(str_equal(buf_str(&text), (struct str){(const char *)expected, expected_len}));
        assert_true(base64_decode(&back, buf_str(&text)));
        assert_true(str_equal(buf_str(&back), plain));
        buf_free(&text);
        buf_free(&back);
    }
}

TEST(line_breaks_are_skipped_and_damage_adds_nothing)
{
    struct buf out = {0};
    assert_true(base64_decode(&out, STR("Zm9v \r\nYg\n==\n")));
    static const char *const damaged[] = {
        "Zg", "Zg=", "Z===", "====", "Zg==Zg==", "Zm9vY===", "Z=g=", "Zm9-", "Zm9\xff", "some text"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++)
        assert_false(base64_decode(&out, str_of(damaged[i])));
    assert_string_equal(buf_cstr(&out), "foob");
    buf_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_is_encoded_as_mbed_tls_does_and_comes_back),
        cmocka_unit_test(line_breaks_are_skipped_and_damage_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
