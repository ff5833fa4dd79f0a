#include "auth/tally.h"

#include <search.h>
#include <stdlib.h>

#include "base/loop.h"
#include "base/memory.h"

enum { MAX_TALLIES = 100000 };

static int compare(const void *left, const void *right)
{
    const struct str *a = left, *b = right;
    return a->len == b->len ? memcmp(a->data, b->data, a->len) : a->len < b->len ? -1 : 1;
}

void tally_remove(struct tallies *tallies, struct tally *tally)
{
    tdelete(tally, &tallies->tree, compare);
    list_remove(&tally->link);
    tallies->size--;
    free(tally->note);
    free(tally);
}

static void drop_lapsed(struct tallies *tallies)
{
    if (!tallies->by_age.next)
        list_init(&tallies->by_age);
    list_each (link, &tallies->by_age) {
        struct tally *tally = CONTAINER_OF(link, struct tally, link);
        if (tally->lapses == TALLY_FOREVER || (tally->lapses > loop_now() && tallies->size <= MAX_TALLIES))
            return;
        tally_remove(tallies, tally);
    }
}

struct tally *tally_find(struct tallies *tallies, struct str key)
{
    drop_lapsed(tallies);
    struct tally *const *node = tfind(&key, &tallies->tree, compare);
    return node ? *node : NULL;
}

struct tally *tally_get(struct tallies *tallies, struct str key, int64_t lifetime_seconds)
{
    struct tally *tally = tally_find(tallies, key);
    if (tally)
        return tally;
    tally = alloc_zeroed(sizeof *tally + key.len);
    tally->key = (struct str){memcpy(tally + 1, key.data, key.len), key.len};
    if (lifetime_seconds != TALLY_FOREVER)
        tally->lapses = loop_now() + (uint64_t)lifetime_seconds * 1000;
    must(tsearch(tally, &tallies->tree, compare));
    list_append(&tallies->by_age, &tally->link);
    tallies->size++;
    return tally;
}

void tallies_free(struct tallies *tallies)
{
    if (tallies->size == 0)
        return;
    list_each (link, &tallies->by_age)
        tally_remove(tallies, CONTAINER_OF(link, struct tally, link));
}

int64_t tally_spend(struct tallies *tallies, struct str key, int64_t cost, struct rate rate)
{
    struct tally *tally = tally_get(tallies, key, rate.seconds);
    if (tally->count + cost > rate.most)
        return (int64_t)(tally->lapses - loop_now() + 999) / 1000;
    tally->count += cost;
    return 0;
}
