/* OAuth's forms, cookies, redirect URIs and tokens. Sections: any of these, and a second URI. */
#include "auth/oauth/display_name.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/html.h"
#include "base/utf8.h"
#include "support/fuzz.h"

static void check_form(struct arena *arena, struct str text)
{
    const struct json *form = form_parse(arena, text);
    REQUIRE(json_count(form) <= FORM_MAX_FIELDS);
    json_each (field, form) {
        REQUIRE(json_get(form, field->key.data) == field && strlen(field->text.data) == field->text.len);
        struct buf *again = arena_buf(arena);
        form_add(again, "a", field->text);
        const struct json *reread = form_parse(arena, buf_str(again));
        REQUIRE(reread && reread->count <= 1 && str_equal(json_get_str(reread, "a"), field->text));
    }
}

/* A URI that stands for a registered one leads to the same host and path. */
static void check_redirects(struct arena *arena, struct str registered, struct str given)
{
    struct redirect redirect = redirect_parse(arena, given);
    REQUIRE(redirect_matches(arena, given, given) == (redirect.kind != REDIRECT_INVALID));
    REQUIRE(redirect.kind == REDIRECT_INVALID || !str_starts_nocase(given, "javascript:"));
    if (!redirect_matches(arena, registered, given) || str_equal(registered, given))
        return;
    struct url first, second;
    REQUIRE(url_parse(arena, registered, &first) && url_parse(arena, given, &second) && host_is_loopback(second.host));
    REQUIRE(strcmp(first.host, second.host) == 0 && strcmp(first.target, second.target) == 0);
}

void fuzz_one(struct arena *arena, struct str input)
{
    struct str text = fuzz_section(arena, &input);
    check_form(arena, text);
    check_redirects(arena, text, input);
    REQUIRE(!str_contains(cookie_find(text, "session"), ";"));
    REQUIRE(!pkce_verify(arena, text, input) || pkce_is_challenge(input));
    jwt_claims(arena, text);
    struct str name = str_of(name_for_display(arena, text, "none"));
    REQUIRE(name.len > 0 && utf8_valid(name) && !str_has_control(name) && !name_is_too_long(name));
    const struct url public_url = {true, "mcp.invalid", 443, "mcp.invalid", "/x"};
    REQUIRE(!resource_matches(arena, &public_url, text) || str_starts_nocase(text, "https://mcp.invalid"));
    struct buf *page = arena_buf(arena);
    html(page, "{}", arena_cstr(arena, text));
    REQUIRE(strpbrk(buf_cstr(page), "<>\"'") == NULL);
}
