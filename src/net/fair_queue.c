#include "net/fair_queue.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/str.h"

/* It exists for as long as it has entries. */
struct fair_owner {
    struct list link;
    struct fair_queue *queue;
    struct list entries;
    size_t waiting, running;
    char name[];
};

static struct fair_owner *owner_of(struct list *link)
{
    return CONTAINER_OF(link, struct fair_owner, link);
}

void fair_queue_init(struct fair_queue *queue)
{
    *queue = (struct fair_queue){0};
    list_init(&queue->owners);
}

static struct fair_owner *owner_named(struct fair_queue *queue, struct str name)
{
    list_each (link, &queue->owners)
        if (str_is(name, owner_of(link)->name))
            return owner_of(link);
    struct fair_owner *owner = alloc_zeroed(sizeof *owner + name.len + 1);
    memcpy(owner->name, name.data, name.len);
    owner->queue = queue;
    list_init(&owner->entries);
    list_append(&queue->owners, &owner->link);
    return owner;
}

void fair_queue_add(struct fair_queue *queue, struct fair_entry *entry, const char *owner)
{
    entry->owner = owner_named(queue, str_of(owner));
    list_append(&entry->owner->entries, &entry->link);
    entry->owner->waiting++;
    queue->waiting++;
}

struct fair_entry *fair_queue_next(const struct fair_queue *queue)
{
    const struct fair_owner *next = NULL;
    list_each (link, &queue->owners) {
        const struct fair_owner *owner = owner_of(link);
        if (owner->waiting > 0 && (!next || owner->running < next->running))
            next = owner;
    }
    return next ? CONTAINER_OF(next->entries.next, struct fair_entry, link) : NULL;
}

static void stop_waiting(struct fair_entry *entry)
{
    list_remove(&entry->link);
    entry->owner->waiting--;
    entry->owner->queue->waiting--;
}

void fair_entry_start(struct fair_entry *entry)
{
    struct fair_owner *owner = entry->owner;
    stop_waiting(entry);
    owner->running++;
    list_remove(&owner->link);
    list_append(&owner->queue->owners, &owner->link);
}

void fair_entry_remove(struct fair_entry *entry)
{
    struct fair_owner *owner = entry->owner;
    if (!owner)
        return;
    if (entry->link.next)
        stop_waiting(entry);
    else
        owner->running--;
    entry->owner = NULL;
    if (owner->waiting + owner->running == 0) {
        list_remove(&owner->link);
        free(owner);
    }
}

size_t fair_queue_within_share(const struct fair_queue *queue, size_t share)
{
    size_t count = 0;
    list_each (link, &queue->owners)
        count += MIN(owner_of(link)->waiting, share - MIN(share, owner_of(link)->running));
    return count;
}
