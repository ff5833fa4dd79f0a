/* OAuth's text formats, and the encryption of the forge's tokens. Nothing here is connected to. */
#include "auth/oauth/display_name.h"
#include "auth/oauth/syntax.h"
#include "crypto/aead.h"
#include "support/check.h"

static struct arena arena;

TEST(forms_are_decoded_or_refused)
{
    const struct json *form = form_parse(&arena, STR("a=1+2%26&&b&c%20d=%C3%A9=="));
    assert_int_equal(json_count(form), 3);
    assert_string_equal(json_get_cstr(form, "a"), "1 2&");
    assert_string_equal(json_get_cstr(form, "c d"), "é==");
    assert_null(form_parse(&arena, STR("a=1\0b")));
    for (const char *const *text = WORDS("a=1&a=1", "a=1&%61", "a=%00", "%00=1"); *text; text++)
        assert_null(form_parse(&arena, str_of(*text)));
    struct buf *many = arena_buf(&arena);
    for (int i = 0; i <= FORM_MAX_FIELDS; i++)
        buf_printf(many, "%d=&", i);
    assert_null(form_parse(&arena, buf_str(many)));
}

TEST(any_value_survives_a_form)
{
    struct buf *value = arena_buf(&arena), *form = arena_buf(&arena);
    for (int byte = 1; byte <= UINT8_MAX; byte++)
        buf_add_char(value, (char)byte);
    form_add(form, "first", STR("ends in?"));
    form_add(form, "second", buf_str(value));
    assert_string_equal(json_get_cstr(form_parse(&arena, buf_str(form)), "second"), buf_cstr(value));
}

TEST(cookies_are_found_by_their_whole_name)
{
    assert_true(str_is(cookie_find(STR("my_id=1; id=2; id2=3"), "id"), "2"));
    assert_int_equal(cookie_find(STR("other=id=2"), "id").len, 0);
}

TEST(pkce_agrees_with_the_example_of_rfc_7636)
{
    struct str challenge = STR("E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
    assert_true(pkce_verify(&arena, STR("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"), challenge));
    assert_false(pkce_verify(&arena, challenge, challenge));
    assert_false(pkce_verify(&arena, STR("short"), pkce_challenge(&arena, STR("short"))));
}

TEST(redirects_that_could_mislead_are_invalid)
{
    for (const char *const *uri = WORDS("", "/path", "http://app.test/", "http://localhost.app.test/",
                                        "https:/app.test", "https://good.test@app.test/",
                                        "https://app.test\\.good.test/", "https://app.test/#a", "https://app.test/a b",
                                        "JavaScript://a/%0Aalert(1)", "data:/text", "file:///a", "app.test:8080/path");
         *uri; uri++)
        assert_int_equal(redirect_parse(&arena, str_of(*uri)).kind, REDIRECT_INVALID);
    assert_string_equal(redirect_parse(&arena, STR("https://App.test:8443/a?b")).place, "app.test:8443");
    assert_string_equal(redirect_parse(&arena, STR("cursor://good.test/callback?a")).place,
                        "cursor://good.test/callback");
}

TEST(redirects_match_exactly_but_for_a_loopback_port)
{
    static const struct {
        const char *registered, *given;
        bool matches;
    } cases[] = {
        {"https://app.test/a", "https://app.test/a", true},
        {"https://app.test/a", "https://app.test/a/", false},
        {"https://app.test/a", "https://app.test/a?b", false},
        {"https://app.test/a", "https://app.test:444/a", false},
        {"http://127.0.0.1/a", "http://127.0.0.1:5000/a", true},
        {"http://[::1]:1/a", "http://[::1]:2/a", true},
        {"http://localhost:1", "http://localhost:2", true},
        {"http://localhost:1/a", "http://localhost:2/b", false},
        {"http://localhost/a", "http://127.0.0.1/a", false},
        {"http://localhost/a", "http://localhost:1@app.test/a", false},
        {"javascript:/a", "javascript:/a", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(redirect_matches(&arena, str_of(cases[i].registered), str_of(cases[i].given)),
                         cases[i].matches);
}

TEST(a_resource_is_this_server_however_it_is_spelt)
{
    struct url home;
    assert_true(url_parse(&arena, STR("https://mcp.test/team"), &home));
    for (const char *const *same =
             WORDS("https://mcp.test/team/mcp", "HTTPS://MCP.test:443/team/mcp/", "https://mcp.test/team");
         *same; same++)
        assert_true(resource_matches(&arena, &home, str_of(*same)));
    for (const char *const *other = WORDS("https://mcp.test/mcp", "https://mcp.test/team2/mcp",
                                          "http://mcp.test/team/mcp", "https://mcp.test/team/mcp#a");
         *other; other++)
        assert_false(resource_matches(&arena, &home, str_of(*other)));
}

TEST(claims_are_read_from_a_jwt_alone)
{
    assert_int_equal(json_get_int(jwt_claims(&arena, STR("e30.eyJnbnQiOjQyfQ.c2ln")), "gnt"), 42);
    assert_null(jwt_claims(&arena, STR("opaque")));
}

TEST(names_lose_what_cannot_be_seen_and_nothing_else)
{
    static const struct {
        const char *given, *shown;
    } cases[] = {
        {" Work \t\u00A0laptop\n", "Work laptop"},
        {"lap\u200Bto\u200Dp\u2060\U000E0041", "laptop"},
        {"\u3164\u2800\u200D\uFE0F \u0301", "none"},
        {"\xff", "none"},
        {"a\u0301\u0301\u0301\u0301\u200B\u0301\u0301", "a\u0301\u0301\u0301\u0301"},
        {"\U0001F469\u200D\U0001F4BB \u2764\uFE0F", "\U0001F469\u200D\U0001F4BB \u2764\uFE0F"},
        {"\u0645\u06CC\u200C\u0631\u0648\u0645", "\u0645\u06CC\u200C\u0631\u0648\u0645"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(name_for_display(&arena, str_of(cases[i].given), "none"), cases[i].shown);
}

TEST(decryption_needs_the_key_the_label_and_every_byte)
{
    const struct aead_key key = {{1}}, other_key = {{2}};
    struct buf *sealed = arena_buf(&arena), *again = arena_buf(&arena), *plain = arena_buf(&arena);
    assert_true(aead_encrypt(&key, STR("alice"), STR("secret"), sealed));
    assert_true(aead_encrypt(&key, STR("alice"), STR("secret"), again));
    assert_false(str_equal(buf_str(sealed), buf_str(again)));
    assert_false(aead_decrypt(&other_key, STR("alice"), buf_str(sealed), plain));
    assert_false(aead_decrypt(&key, STR("bob"), buf_str(sealed), plain));
    for (size_t i = 0; i < sealed->len; i++) {
        assert_false(aead_decrypt(&key, STR("alice"), str_head(buf_str(sealed), i), plain));
        sealed->data[i] ^= 1;
        assert_false(aead_decrypt(&key, STR("alice"), buf_str(sealed), plain));
        sealed->data[i] ^= 1;
    }
    assert_true(aead_decrypt(&key, STR("alice"), buf_str(sealed), plain));
    assert_string_equal(buf_cstr(plain), "secret");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forms_are_decoded_or_refused),
        cmocka_unit_test(any_value_survives_a_form),
        cmocka_unit_test(cookies_are_found_by_their_whole_name),
        cmocka_unit_test(pkce_agrees_with_the_example_of_rfc_7636),
        cmocka_unit_test(redirects_that_could_mislead_are_invalid),
        cmocka_unit_test(redirects_match_exactly_but_for_a_loopback_port),
        cmocka_unit_test(a_resource_is_this_server_however_it_is_spelt),
        cmocka_unit_test(claims_are_read_from_a_jwt_alone),
        cmocka_unit_test(names_lose_what_cannot_be_seen_and_nothing_else),
        cmocka_unit_test(decryption_needs_the_key_the_label_and_every_byte),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
