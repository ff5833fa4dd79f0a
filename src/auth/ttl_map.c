#include "auth/ttl_map.h"

#include <search.h>
#include <stdlib.h>

#include "base/loop.h"
#include "base/memory.h"

enum { MAX_ENTRIES = 100000 };

static int compare(const void *left, const void *right)
{
    const struct str *a = left, *b = right;
    return a->len == b->len ? memcmp(a->data, b->data, a->len) : a->len < b->len ? -1 : 1;
}

void ttl_map_remove(struct ttl_map *map, struct ttl_entry *entry)
{
    tdelete(entry, &map->tree, compare);
    list_remove(&entry->link);
    map->size--;
    free(entry->value);
    free(entry);
}

static void drop_expired(struct ttl_map *map)
{
    if (!map->by_age.next)
        list_init(&map->by_age);
    list_each (link, &map->by_age) {
        struct ttl_entry *entry = CONTAINER_OF(link, struct ttl_entry, link);
        if (entry->expires == TTL_FOREVER || (entry->expires > loop_now() && map->size <= MAX_ENTRIES))
            return;
        ttl_map_remove(map, entry);
    }
}

struct ttl_entry *ttl_map_find(struct ttl_map *map, struct str key)
{
    drop_expired(map);
    struct ttl_entry *const *node = tfind(&key, &map->tree, compare);
    return node ? *node : NULL;
}

struct ttl_entry *ttl_map_get(struct ttl_map *map, struct str key, int64_t lifetime_seconds)
{
    struct ttl_entry *entry = ttl_map_find(map, key);
    if (entry)
        return entry;
    entry = alloc_zeroed(sizeof *entry + key.len);
    entry->key = (struct str){memcpy(entry + 1, key.data, key.len), key.len};
    if (lifetime_seconds != TTL_FOREVER)
        entry->expires = loop_now() + (uint64_t)lifetime_seconds * 1000;
    must(tsearch(entry, &map->tree, compare));
    list_append(&map->by_age, &entry->link);
    map->size++;
    return entry;
}

void ttl_map_free(struct ttl_map *map)
{
    if (map->size == 0)
        return;
    list_each (link, &map->by_age)
        ttl_map_remove(map, CONTAINER_OF(link, struct ttl_entry, link));
}

int64_t rate_limit_spend(struct ttl_map *map, struct str key, int64_t cost, struct rate rate)
{
    struct ttl_entry *entry = ttl_map_get(map, key, rate.seconds);
    if (entry->count + cost > rate.most)
        return (int64_t)(entry->expires - loop_now() + 999) / 1000;
    entry->count += cost;
    return 0;
}
