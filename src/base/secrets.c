#include "base/secrets.h"

#include "base/list.h"

/* Anything shorter is a placeholder, and replacing it would garble ordinary words. */
enum { SHORTEST_SECRET = 6 };

struct secret {
    struct list link;
    const char *text;
};

static struct list kept = {&kept, &kept};

static void forget(void *link)
{
    list_remove(link);
}

const char *secrets_keep(struct arena *arena, struct str secret)
{
    struct secret *entry = ARENA_NEW(arena, struct secret);
    entry->text = arena_cstr(arena, secret);
    if (strlen(entry->text) >= SHORTEST_SECRET) {
        list_append(&kept, &entry->link);
        arena_on_free(arena, forget, &entry->link);
    }
    return entry->text;
}

static void redact(struct buf *text, const char *secret)
{
    struct str rest = buf_str(text);
    size_t len = strlen(secret);
    if (len < SHORTEST_SECRET || !str_contains(rest, secret))
        return;
    struct buf clean = {0};
    for (const char *at; (at = memmem(rest.data, rest.len, secret, len));) {
        size_t before = (size_t)(at - rest.data);
        buf_add(&clean, str_head(rest, before));
        buf_add_cstr(&clean, "[redacted]");
        rest = str_skip(rest, before + len);
    }
    buf_add(&clean, rest);
    buf_free(text);
    *text = clean;
}

void secrets_redact(struct buf *text, const char *also)
{
    if (also)
        redact(text, also);
    list_each (link, &kept)
        redact(text, CONTAINER_OF(link, struct secret, link)->text);
}

bool secrets_appear_in(struct str text)
{
    list_each (link, &kept)
        if (str_contains(text, CONTAINER_OF(link, struct secret, link)->text))
            return true;
    return false;
}
