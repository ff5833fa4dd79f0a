/* A map whose entries may expire. It holds rate limits, calls in flight and metrics. */
#pragma once

#include "base/list.h"
#include "base/str.h"

#define TTL_FOREVER 0

struct ttl_entry {
    struct str key;
    struct list link;
    uint64_t expires; /* by loop_now, or TTL_FOREVER */
    int64_t count;
    char *value; /* optional, and freed with the entry */
};

/* Zeroed is empty. All entries of one map have the same lifetime. Of those that expire, the oldest give way when
 * there are too many. */
struct ttl_map {
    void *tree;
    struct list by_age;
    size_t size;
};

struct ttl_entry *ttl_map_find(struct ttl_map *map, struct str key);
/* Makes it if need be. */
struct ttl_entry *ttl_map_get(struct ttl_map *map, struct str key, int64_t lifetime_seconds);
void ttl_map_remove(struct ttl_map *map, struct ttl_entry *entry);
void ttl_map_free(struct ttl_map *map);

enum { MINUTE = 60, HOUR = 60 * MINUTE };

struct rate {
    int64_t most, seconds;
};

/* Spends `cost` of the key's allowance and returns 0, or returns the seconds until that is renewed. */
int64_t rate_limit_spend(struct ttl_map *map, struct str key, int64_t cost, struct rate rate);
