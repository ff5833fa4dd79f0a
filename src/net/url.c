#include "net/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <uriparser/Uri.h>

void url_encode(struct buf *out, struct str text, const char *keep)
{
    for (size_t i = 0; i < text.len; i++) {
        struct str byte = {text.data + i, 1};
        if (str_is_word(byte, "-._~") || str_is_word(byte, keep))
            buf_add(out, byte);
        else
            buf_printf(out, "%%%02X", (unsigned char)text.data[i]);
    }
}

struct str url_decode(struct arena *arena, struct str text, bool plus_is_space)
{
    char *copy = (char *)arena_cstr(arena, text);
    const char *end = uriUnescapeInPlaceExA(copy, plus_is_space, URI_BR_DONT_TOUCH);
    return (struct str){copy, (size_t)(end - copy)};
}

static struct str range_text(UriTextRangeA range)
{
    return range.first ? (struct str){range.first, (size_t)(range.afterLast - range.first)} : STR("");
}

static void free_uri(void *uri)
{
    uriFreeUriMembersA(uri);
}

static UriUriA *parse_reference(struct arena *arena, struct str text)
{
    /* People and servers both leave spaces and other scripts unescaped. */
    struct buf *escaped = arena_buf(arena);
    url_encode(escaped, text, ":/?#[]@!$&'()*+,;=%");
    UriUriA *uri = ARENA_NEW(arena, UriUriA);
    if (str_has_control(text) || uriParseSingleUriA(uri, buf_cstr(escaped), NULL) != URI_SUCCESS)
        return NULL;
    arena_on_free(arena, free_uri, uri);
    return uri;
}

static bool read_authority(struct arena *arena, const UriUriA *uri, struct url *url)
{
    struct str host = range_text(uri->hostText), port_text = range_text(uri->portText);
    int64_t usual_port = url->secure ? 443 : 80, port = usual_port;
    str_take_suffix(&host, ".");
    if (host.len == 0 || str_ends(host, ".") || !str_is_word(host, "-._:") ||
        (port_text.len > 0 && !str_to_int(port_text, &port)) || port < 1 || port > UINT16_MAX)
        return false;
    char *lower = (char *)arena_cstr(arena, host);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    url->host = lower;
    url->port = (uint16_t)port;
    url->authority = uri->hostData.ip6 ? arena_printf(arena, "[%s]", lower) : lower;
    if (port != usual_port)
        url->authority = arena_printf(arena, "%s:%u", url->authority, url->port);
    url->userinfo = uri->userInfo.first ? url_decode(arena, range_text(uri->userInfo), false).data : NULL;
    return true;
}

static bool read_uri(struct arena *arena, const UriUriA *uri, struct url *url)
{
    url->secure = str_is_nocase(range_text(uri->scheme), "https");
    if ((!url->secure && !str_is_nocase(range_text(uri->scheme), "http")) || !read_authority(arena, uri, url))
        return false;
    struct buf *target = arena_buf(arena);
    for (const UriPathSegmentA *segment = uri->pathHead; segment; segment = segment->next)
        buf_printf(target, "/%.*s", STR_ARG(range_text(segment->text)));
    if (target->len == 0)
        buf_add_char(target, '/');
    if (uri->query.first)
        buf_printf(target, "?%.*s", STR_ARG(range_text(uri->query)));
    url->target = buf_cstr(target);
    return true;
}

bool url_parse(struct arena *arena, struct str text, struct url *url)
{
    const UriUriA *uri = parse_reference(arena, text);
    return uri && read_uri(arena, uri, url);
}

bool url_parse_assuming(struct arena *arena, const char *scheme, struct str text, struct url *url)
{
    if (!str_contains(text, "://"))
        text = str_of(arena_printf(arena, "%s://%.*s", scheme, STR_ARG(text)));
    return url_parse(arena, text, url);
}

bool url_resolve(struct arena *arena, const struct url *base, struct str reference, struct url *url)
{
    const UriUriA *from = parse_reference(arena, str_of(url_text(arena, base)));
    const UriUriA *relative = parse_reference(arena, reference);
    UriUriA *resolved = ARENA_NEW(arena, UriUriA);
    if (!from || !relative || uriAddBaseUriA(resolved, relative, from) != URI_SUCCESS)
        return false;
    arena_on_free(arena, free_uri, resolved);
    return read_uri(arena, resolved, url);
}

bool url_same_origin(const struct url *a, const struct url *b)
{
    return a->secure == b->secure && a->port == b->port && strcmp(a->host, b->host) == 0;
}

const char *url_origin(struct arena *arena, const struct url *url)
{
    return arena_printf(arena, "%s://%s", url->secure ? "https" : "http", url->authority);
}

const char *url_text(struct arena *arena, const struct url *url)
{
    return arena_printf(arena, "%s%s", url_origin(arena, url), url->target);
}

bool host_is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return strcmp(host, "localhost") == 0;
}
