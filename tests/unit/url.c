/* URLs and NO_PROXY lists, as text: nothing here is looked up or connected to. */
#include "net/proxy.h"
#include "support/check.h"

static struct arena arena;

static struct url parsed(const char *text)
{
    struct url url;
    assert_true(url_parse(&arena, str_of(text), &url));
    return url;
}

static const char *whole(struct url url)
{
    return arena_printf(&arena, "%s%s", url_origin(&arena, &url), url.target);
}

TEST(urls_are_normalised)
{
    assert_string_equal(whole(parsed("HTTPS://Forge.TEST.:443")), "https://forge.test/");
    assert_string_equal(whole(parsed("http://[::1]:3000/a b/é?q=%2F#part")), "http://[::1]:3000/a%20b/%C3%A9?q=%2F");
    assert_string_equal(parsed("https://forge.test:x@other.test/").host, "other.test");
}

TEST(other_text_is_no_url)
{
    struct url url;
    for (const char *const *text =
             WORDS("", "forge.test", "//forge.test", "ftp://forge.test", "https://", "https://forge.test:0",
                   "https://forge.test:65536", "https://forge.test/a\r\nb", "https://a b/", "https://[::1");
         *text; text++)
        assert_false(url_parse(&arena, str_of(*text), &url));
}

TEST(references_resolve)
{
    static const char *const cases[][2] = {
        {"c", "https://forge.test/a/c"},        {"../../../c?x=1", "https://forge.test/c?x=1"},
        {"?y=2", "https://forge.test/a/b?y=2"}, {"//other.test", "https://other.test/"},
        {"/", "https://forge.test/"},           {"/c/", "https://forge.test/c/"},
    };
    struct url base = parsed("https://forge.test/a/b?q=1"), url;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(url_resolve(&arena, &base, str_of(cases[i][0]), &url));
        assert_string_equal(whole(url), cases[i][1]);
    }
}

static bool is_home(const char *text)
{
    struct url home = parsed("https://forge.test"), url = parsed(text);
    return url_same_origin(&home, &url);
}

TEST(an_origin_is_scheme_host_and_port)
{
    assert_true(is_home("https://FORGE.test:443/elsewhere"));
    assert_false(is_home("http://forge.test:443"));
    assert_false(is_home("https://forge.test:8443"));
    assert_false(is_home("https://forge.test.other.test"));
}

TEST(loopback_is_known_by_address_or_by_its_one_name)
{
    assert_true(host_is_loopback("127.8.9.1") && host_is_loopback("::1") && host_is_loopback("localhost"));
    assert_false(host_is_loopback("127.0.0.1.other.test") || host_is_loopback("192.0.2.1"));
}

static bool bypassed(const char *list, const char *text)
{
    struct url url = parsed(text);
    return proxy_is_bypassed(str_of(list), &url);
}

TEST(no_proxy_covers_domains_ports_and_ranges)
{
    for (const char *const *list =
             WORDS("*", "git.forge.test", "FORGE.test", ".forge.test", "*.forge.test", "a.test, forge.test:443 b.test");
         *list; list++)
        assert_true(bypassed(*list, "https://git.forge.test"));
    for (const char *const *list = WORDS("", ",", ".", "orge.test", "forge.test:80", "git.forge", "0.0.0.0/0"); *list;
         list++)
        assert_false(bypassed(*list, "https://git.forge.test"));
    assert_true(bypassed("192.0.2.0/25", "http://192.0.2.127"));
    assert_false(bypassed("192.0.2.0/25,192.0.2.0/33,/8", "http://192.0.2.128"));
    for (const char *const *list = WORDS("2001:db8::1", "[2001:db8::1]:80", "2001:db8::/32"); *list; list++)
        assert_true(bypassed(*list, "http://[2001:db8::1]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_are_normalised),
        cmocka_unit_test(other_text_is_no_url),
        cmocka_unit_test(references_resolve),
        cmocka_unit_test(an_origin_is_scheme_host_and_port),
        cmocka_unit_test(loopback_is_known_by_address_or_by_its_one_name),
        cmocka_unit_test(no_proxy_covers_domains_ports_and_ranges),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
