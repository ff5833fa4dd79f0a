#include "auth/oauth/syntax.h"

#include <ctype.h>

#include "crypto/crypto.h"

enum { CHALLENGE_BYTES = 43, MAX_VERIFIER_BYTES = 128 };

struct json *form_parse(struct arena *arena, struct str text)
{
    if (text.len > 0 && memchr(text.data, '\0', text.len))
        return NULL;
    struct json *form = json_new(arena, JSON_OBJECT);
    while (text.len > 0) {
        struct str field = str_cut(&text, '&');
        if (field.len == 0)
            continue;
        struct str name = url_decode(arena, str_cut(&field, '='), true), value = url_decode(arena, field, true);
        if (form->count == FORM_MAX_FIELDS || strlen(name.data) != name.len || strlen(value.data) != value.len ||
            json_get(form, name.data))
            return NULL;
        json_set(form, name.data, json_new_str(arena, value));
    }
    return form;
}

void form_add(struct buf *out, const char *name, struct str value)
{
    if (value.len == 0)
        return;
    bool is_first = out->len == 0 || memchr(out->data, '?', out->len) == out->data + out->len - 1;
    buf_printf(out, "%s%s=", is_first ? "" : "&", name);
    url_encode(out, value, "");
}

struct str cookie_find(struct str header, const char *name)
{
    while (header.len > 0) {
        struct str cookie = str_trim(str_cut(&header, ';'));
        if (str_is(str_cut(&cookie, '='), name))
            return cookie;
    }
    return STR("");
}

static void replace_byte(struct buf *text, char from, char to)
{
    for (size_t i = 0; i < text->len; i++)
        if (text->data[i] == from)
            text->data[i] = to;
}

bool pkce_is_challenge(struct str text)
{
    return text.len == CHALLENGE_BYTES && str_is_word(text, "-_");
}

struct str pkce_challenge(struct arena *arena, struct str verifier)
{
    unsigned char digest[SHA256_SIZE];
    struct buf *text = arena_buf(arena);
    crypto_sha256(verifier, digest);
    base64_encode(text, (struct str){(const char *)digest, sizeof digest});
    replace_byte(text, '+', '-');
    replace_byte(text, '/', '_');
    return str_head(buf_str(text), CHALLENGE_BYTES);
}

bool pkce_verify(struct arena *arena, struct str verifier, struct str challenge)
{
    return verifier.len >= CHALLENGE_BYTES && verifier.len <= MAX_VERIFIER_BYTES && str_is_word(verifier, "-._~") &&
           crypto_secrets_equal(pkce_challenge(arena, verifier), challenge);
}

/* Anything that a browser would not handle by itself. */
static bool is_app_scheme(struct str scheme)
{
    const char *const *of_browsers = WORDS("http", "https", "about", "blob", "data", "file", "filesystem", "ftp",
                                           "intent", "javascript", "vbscript", "view-source", "ws", "wss");
    return words_find_nocase(of_browsers, scheme) < 0 && scheme.len > 0 && isalpha((unsigned char)scheme.data[0]) &&
           str_is_word(scheme, "+-.");
}

struct redirect redirect_parse(struct arena *arena, struct str uri)
{
    struct url url;
    /* No fragment, and nothing that a browser would repair, such as a backslash. */
    if (uri.len > REDIRECT_MAX_BYTES || !str_is_word(uri, "-._~:/?[]@!$&'()*+,;=%"))
        return (struct redirect){REDIRECT_INVALID};
    if (url_parse(arena, uri, &url) && !url.userinfo && (url.secure || host_is_loopback(url.host)))
        return (struct redirect){host_is_loopback(url.host) ? REDIRECT_LOOPBACK : REDIRECT_WEB, url.authority};
    /* Some schemes open a browser at the host that follows, so the scheme alone would hide where access goes. */
    struct str place = str_cut(&uri, '?'), rest = place, scheme = str_cut(&rest, ':');
    if (is_app_scheme(scheme) && str_starts(rest, "/"))
        return (struct redirect){REDIRECT_APP, arena_cstr(arena, place)};
    return (struct redirect){REDIRECT_INVALID};
}

/* For a valid http or https URI. */
static const char *without_port(struct arena *arena, struct str uri)
{
    const char *text = arena_cstr(arena, uri), *host = strstr(text, "//") + 2;
    const char *port = host + (*host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":/?"));
    return arena_printf(arena, "%.*s%s", (int)(port - text), text, port + strcspn(port, "/?"));
}

bool redirect_matches(struct arena *arena, struct str registered, struct str given)
{
    enum redirect_kind kind = redirect_parse(arena, given).kind;
    if (kind == REDIRECT_LOOPBACK && redirect_parse(arena, registered).kind == REDIRECT_LOOPBACK)
        return strcmp(without_port(arena, registered), without_port(arena, given)) == 0;
    return kind != REDIRECT_INVALID && str_equal(registered, given);
}

bool redirects_share_host(struct arena *arena, struct str a, struct str b)
{
    struct redirect first = redirect_parse(arena, a), second = redirect_parse(arena, b);
    return first.kind != REDIRECT_INVALID && first.kind == second.kind &&
           (first.kind == REDIRECT_LOOPBACK || strcmp(first.place, second.place) == 0);
}

bool resource_matches(struct arena *arena, const struct url *public_url, struct str resource)
{
    struct url url;
    if (str_contains(resource, "#") || !url_parse(arena, resource, &url) || url.userinfo ||
        !url_same_origin(&url, public_url))
        return false;
    struct str path = str_of(url.target);
    str_take_suffix(&path, "/");
    return str_take_prefix(&path, public_url->target) && (path.len == 0 || str_is(path, "/mcp"));
}

const struct json *jwt_claims(struct arena *arena, struct str token)
{
    struct buf *text = arena_buf(arena), *claims = arena_buf(arena);
    str_cut(&token, '.');
    buf_add(text, str_cut(&token, '.'));
    replace_byte(text, '-', '+');
    replace_byte(text, '_', '/');
    while (text->len % 4 != 0)
        buf_add_char(text, '=');
    return base64_decode(claims, buf_str(text)) ? json_parse(arena, buf_str(claims), NULL) : NULL;
}
