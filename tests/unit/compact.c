#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "text/compact.h"

static void expect(const char *text, const char *expected)
{
    struct buf out = {0};
    compact_markdown(&out, str_of(text));
    assert_string_equal(buf_cstr(&out), expected);
    buf_free(&out);
}

static void hidden_text_goes(void **state)
{
    (void)state;
    expect("<!-- a\nb -->\r\n\r\nOne <!-- c -->two  \r\n\r\n\r\n\r\nthree\n", "One two\n\nthree");
    expect("a <DETAILS open>\n<summary><b>Big</b> log</summary><details>x</details>y</details> b",
           "a [collapsed: Big log] b");
    expect("<details>x</details>", "[collapsed]");
    expect("<!---->", "");
}

static void code_and_unclosed_markup_stay(void **state)
{
    (void)state;
    static const char *const kept[] = {
        "Use `<!-- x -->` or ``a ` <!-- y -->``",
        "````html\n<!-- x -->\n```\n\n\n<details>y</details>\n````",
        "~~~\n<!-- never closed fence -->",
        "a <!-- b\nc <details> d",
        "<detailsx>a</details>",
    };
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        expect(kept[i], kept[i]);
    expect("```\nx\n```\n<!-- y -->z", "```\nx\n```\nz");
}

static void many_unclosed_openers_are_read_once(void **state)
{
    (void)state;
    struct buf text = {0};
    while (text.len < 2 * MIB)
        buf_add_cstr(&text, "<!-- <details>");
    expect(buf_cstr(&text), buf_cstr(&text));
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hidden_text_goes),
        cmocka_unit_test(code_and_unclosed_markup_stay),
        cmocka_unit_test(many_unclosed_openers_are_read_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
