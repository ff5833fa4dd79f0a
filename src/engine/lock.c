#include "engine/lock.h"

struct lock {
    struct list link; /* in the runtime's list, where the first with a key holds it and the others wait */
    struct list *all;
    const char *key;
    struct op wait;
};

static struct lock *first_with_key(const struct lock *lock)
{
    list_each (link, lock->all)
        if (str_is_nocase(str_of(CONTAINER_OF(link, struct lock, link)->key), lock->key))
            return CONTAINER_OF(link, struct lock, link);
    return NULL;
}

void lock_release(struct lock *lock)
{
    list_remove(&lock->link);
    struct lock *next = first_with_key(lock);
    if (next && next->wait.link.next)
        op_end(&next->wait);
}

static void on_free(void *lock)
{
    lock_release(lock);
}

static void cancel(struct op *op)
{
    lock_release(CONTAINER_OF(op, struct lock, wait));
}

struct lock *call_lock(struct call *call, const char *key)
{
    struct lock *lock = ARENA_MAKE(call->arena, struct lock, .all = &call->engine->runtime->locks,
                                   .key = arena_cstr(call->arena, str_of(key)));
    if (first_with_key(lock))
        op_begin(call, &lock->wait, cancel);
    list_append(lock->all, &lock->link);
    arena_on_free(call->arena, on_free, lock);
    return lock;
}

struct lock *call_lock_in_repository(struct call *call, const char *kind, const char *name)
{
    return call_lock(call, arena_printf(call->arena, "%s %s %s %s", url_text(call->arena, &call->forge->api),
                                        call_repository(call), kind, name));
}

void call_lock_for_tool(struct call *call)
{
    const struct tool_lock *lock = call->tool->lock;
    if (lock)
        call_lock_in_repository(call, lock->kind, lock->argument ? arg_cstr(call, lock->argument) : "");
    /* Git fails, rather than waits, when another process holds its index. */
    if (call->tool->scope == SCOPE_CHECKOUT && call->tool->effect != EFFECT_READ)
        call_lock(call, "git");
}
