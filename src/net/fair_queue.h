/* A queue that several owners share. Next is the oldest entry of the owner who has the fewest entries running, and
 * owners with equally many take turns. */
#pragma once

#include "base/list.h"

struct fair_queue {
    struct list owners;
    size_t waiting;
};

/* Embedded in what waits. Zeroed is in no queue. */
struct fair_entry {
    struct list link; /* while it waits */
    struct fair_owner *owner;
};

void fair_queue_init(struct fair_queue *queue);
/* `owner` is copied. NULL is an owner like any other. */
void fair_queue_add(struct fair_queue *queue, struct fair_entry *entry, const char *owner);
/* NULL when nothing waits. */
struct fair_entry *fair_queue_next(const struct fair_queue *queue);
/* The entry stops waiting, and counts as running until it is removed. */
void fair_entry_start(struct fair_entry *entry);
/* Harmless on an entry that is in no queue. */
void fair_entry_remove(struct fair_entry *entry);
/* How many waiting entries could start without any owner running more than `share`. */
size_t fair_queue_within_share(const struct fair_queue *queue, size_t share);
