/* URLs, and git's settings as lines of "key=value". No remote can lead to a host that was not named beforehand. */
#include "config/sources.h"
#include "net/ip.h"
#include "net/proxy.h"
#include "support/fuzz.h"
#include "workspace/mapping.h"

static void check_url(struct arena *arena, const struct url *url)
{
    REQUIRE(url->target[0] == '/' && str_is_word(str_of(url->target), "-._~:/?@!$&'()*+,;=%"));
    REQUIRE(str_is_word(str_of(url->authority), "-._:[]"));
    struct url again;
    REQUIRE(url_parse(arena, str_of(arena_printf(arena, "%s%s", url_origin(arena, url), url->target)), &again));
    REQUIRE(url_same_origin(url, &again) && strcmp(url->target, again.target) == 0);
}

static void read_as_url(struct arena *arena, struct str text)
{
    struct url base, url;
    url_parse(arena, STR("https://forge.invalid/git/api?page=1"), &base);
    if (url_parse(arena, text, &url))
        check_url(arena, &url);
    if (url_resolve(arena, &base, text, &url))
        check_url(arena, &url);
    proxy_is_bypassed(text, &base);
    struct ip_range range;
    REQUIRE(!ip_range_parse(text, &range) || ip_in_range(&range.address, &range));
    struct buf *encoded = arena_buf(arena);
    url_encode(encoded, text, "");
    REQUIRE(str_equal(url_decode(arena, buf_str(encoded), true), text));
}

static struct str as_listing(struct arena *arena, struct str lines)
{
    struct buf *listing = arena_buf(arena);
    while (lines.len > 0) {
        struct str value = str_cut(&lines, '\n'), key = str_cut(&value, '=');
        buf_printf(listing, "file:.git/config%c%.*s\n%.*s%c", '\0', STR_ARG(key), STR_ARG(value), '\0');
    }
    return buf_str(listing);
}

void fuzz_one(struct arena *arena, struct str input)
{
    read_as_url(arena, input);
    struct config config = {.hosts = json_parse(arena, STR("{\"alias\":\"work\",\"lab.invalid\":\"gitlab\"}"), NULL)};
    const char *problem;
    config_add_connection(&config, connection_new(arena, "work", "https://forge.invalid/git", &problem));
    struct checkout checkout = {.root = "/checkout"};
    checkout_read_settings(&checkout, as_listing(arena, input));
    mapping_apply(&(struct mapping){&config}, &checkout);
    for (const struct remote *remote = checkout.remotes; remote; remote = remote->next) {
        REQUIRE(!remote->connection != !remote->problem);
        if (!remote->connection)
            continue;
        const struct url *base = &remote->connection->base;
        REQUIRE(base->secure &&
                words_contain(WORDS("forge.invalid", "lab.invalid", "github.com", "gitlab.com", "codeberg.org"),
                              base->authority));
        REQUIRE(str_is_word(str_of(remote->owner), "-_./") && str_is_word(str_of(remote->repo), "-_."));
    }
    arena_free(&checkout.arena);
    arena_free(&config.arena);
}
