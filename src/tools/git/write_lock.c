#include "tools/git/write_lock.h"

struct turn {
    struct list link;
    struct op wait;
};

/* The first has the turn. */
static struct list queue = {&queue, &queue};

static void leave(void *context)
{
    list_remove(&((struct turn *)context)->link);
    if (list_empty(&queue))
        return;
    struct turn *first = CONTAINER_OF(queue.next, struct turn, link);
    if (first->wait.link.next)
        op_end(&first->wait);
}

static void cancel(struct op *op)
{
    leave(CONTAINER_OF(op, struct turn, wait));
}

struct next write_lock_acquire(struct call *call, step *successor)
{
    struct turn *turn = ARENA_NEW(call->arena, struct turn);
    if (!list_empty(&queue))
        op_begin(call, &turn->wait, cancel);
    list_append(&queue, &turn->link);
    arena_on_free(call->arena, leave, turn);
    return then(successor);
}
