#include "base/secrets.h"

#include "base/list.h"

/* Anything shorter is a placeholder, and replacing it would garble ordinary words. */
enum { SHORTEST_SECRET = 6, SHORTEST_IN_CONTENT = 20 };

struct secret {
    struct list link;
    const char *text;
    bool certain;
};

static struct list kept = {&kept, &kept};

static void forget(void *link)
{
    list_remove(link);
}

static const char *keep(struct arena *arena, struct str secret, bool certain)
{
    struct secret *entry = ARENA_NEW(arena, struct secret);
    entry->certain = certain;
    entry->text = arena_cstr(arena, secret);
    if (strlen(entry->text) >= SHORTEST_SECRET) {
        list_append(&kept, &entry->link);
        arena_on_free(arena, forget, &entry->link);
    }
    return entry->text;
}

const char *secrets_keep(struct arena *arena, struct str secret)
{
    return keep(arena, secret, true);
}

const char *secrets_keep_possible(struct arena *arena, struct str value)
{
    return keep(arena, value, false);
}

static bool redact(struct buf *text, const char *secret, size_t shortest)
{
    struct str rest = buf_str(text);
    size_t len = str_of(secret).len;
    if (len < shortest || !str_contains(rest, secret))
        return false;
    struct buf clean = {0};
    for (const char *at; (at = memmem(rest.data, rest.len, secret, len));) {
        size_t before = (size_t)(at - rest.data);
        buf_add(&clean, str_head(rest, before));
        buf_add_cstr(&clean, REDACTION_MARK);
        rest = str_skip(rest, before + len);
    }
    buf_add(&clean, rest);
    buf_free(text);
    *text = clean;
    return true;
}

static bool redact_all(struct buf *text, const char *also, bool is_content)
{
    size_t shortest = is_content ? SHORTEST_IN_CONTENT : SHORTEST_SECRET;
    bool found = redact(text, also, shortest);
    list_each (link, &kept) {
        const struct secret *secret = CONTAINER_OF(link, struct secret, link);
        if (secret->certain || !is_content)
            found |= redact(text, secret->text, shortest);
    }
    return found;
}

void secrets_redact(struct buf *text, const char *also)
{
    redact_all(text, also, false);
}

bool secrets_redact_content(struct buf *text, const char *also)
{
    return redact_all(text, also, true);
}

static bool holds(struct str text, const char *secret)
{
    return str_of(secret).len >= SHORTEST_IN_CONTENT && str_contains(text, secret);
}

bool secrets_in_content(struct str text, const char *also)
{
    list_each (link, &kept) {
        const struct secret *secret = CONTAINER_OF(link, struct secret, link);
        if (secret->certain && holds(text, secret->text))
            return true;
    }
    return holds(text, also);
}

bool secrets_appear_in(struct str text)
{
    list_each (link, &kept)
        if (str_contains(text, CONTAINER_OF(link, struct secret, link)->text))
            return true;
    return false;
}
