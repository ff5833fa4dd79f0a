/* Intrusive circular lists. A zeroed link is in no list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct list {
    struct list *prev, *next;
};

static inline void list_init(struct list *head)
{
    head->prev = head->next = head;
}

static inline bool list_empty(const struct list *head)
{
    return head->next == head;
}

static inline void list_append(struct list *head, struct list *link)
{
    link->prev = head->prev;
    link->next = head;
    head->prev->next = link;
    head->prev = link;
}

/* Harmless when the link is in no list. */
static inline void list_remove(struct list *link)
{
    if (!link->next)
        return;
    link->prev->next = link->next;
    link->next->prev = link->prev;
    link->prev = link->next = NULL;
}

/* Removes and returns the first link, or NULL. */
static inline struct list *list_shift(struct list *head)
{
    struct list *first = head->next;
    if (first == head)
        return NULL;
    head->next = first->next;
    head->next->prev = head;
    first->prev = first->next = NULL;
    return first;
}

/* The body may remove the current link, and no other. */
#define list_each(link, head)                                                                                          \
    for (struct list * (link) = (head)->next, *link##_after = (link)->next; (link) != (head);                          \
         (link) = link##_after, link##_after = (link)->next)
