/* The release programs' searches give what glibc's give. */
#include <stdlib.h>

#include "platform/search.h"
#include "support/check.h"

/* Two letters make near misses common. The block has exactly that size, so ASan sees a read past it. */
static char *random_text(size_t len, unsigned rarity, uint32_t *state)
{
    char *text = must(malloc(MAX(len, 1)));
    for (size_t i = 0; i < len; i++) {
        *state = *state * 1664525 + 1013904223;
        text[i] = (*state >> 16) % rarity == 0 ? '\xE9' : 'a';
    }
    return text;
}

static void agrees_with_the_c_library(void **state)
{
    (void)state;
    uint32_t seed = 1;
    for (size_t round = 0; round < 20000; round++) {
        size_t len = round % 601, wanted_len = round % 37;
        unsigned rarity = 2U << round % 8;
        char *text = random_text(len, rarity, &seed), *wanted = random_text(wanted_len, 9, &seed);
        assert_ptr_equal(search_byte(text, 0xE9, len), memchr(text, 0xE9, len));
        assert_ptr_equal(search_last_byte(text, 0xE9, len), memrchr(text, 0xE9, len));
        assert_ptr_equal(search_bytes(text, len, wanted, wanted_len), memmem(text, len, wanted, wanted_len));
        free(text);
        free(wanted);
    }
}

static void ignores_letter_case_alone(void **state)
{
    (void)state;
    const char *const *texts = WORDS("", "a", "wiki", "A Wiki page", "wiWIKI", "{x", "[X");
    for (const char *const *text = texts; *text; text++)
        for (const char *const *wanted = texts; *wanted; wanted++)
            assert_ptr_equal(search_nocase(*text, *wanted), strcasestr(*text, *wanted));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_c_library),
                                       cmocka_unit_test(ignores_letter_case_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
