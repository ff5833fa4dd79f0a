/* Counts by key, which may lapse: rate limits, calls in flight, metrics. */
#pragma once

#include "base/list.h"
#include "base/str.h"

#define TALLY_FOREVER 0

struct tally {
    struct str key;
    struct list link;
    uint64_t lapses; /* by loop_now, or TALLY_FOREVER */
    int64_t count;
    char *note; /* optional, and freed with the tally */
};

/* Zeroed is empty. All tallies of one table have the same lifetime. Of those that lapse, the oldest give way when
 * there are too many. */
struct tallies {
    void *tree;
    struct list by_age;
    size_t size;
};

struct tally *tally_find(struct tallies *tallies, struct str key);
/* Makes it if need be. */
struct tally *tally_get(struct tallies *tallies, struct str key, int64_t lifetime_seconds);
void tally_remove(struct tallies *tallies, struct tally *tally);
void tallies_free(struct tallies *tallies);

enum { MINUTE = 60, HOUR = 60 * MINUTE };

struct rate {
    int64_t most, seconds;
};

/* Spends `cost` of the key's allowance and returns 0, or returns the seconds until that is renewed. */
int64_t tally_spend(struct tallies *tallies, struct str key, int64_t cost, struct rate rate);
