#include "engine/guards/history.h"

#include <stdlib.h>

static void visit_free(struct history *history, struct visit *visit)
{
    list_remove(&visit->link);
    history->visit_count--;
    buf_free(&visit->writers);
    buf_free(&visit->team_readers);
    free(visit);
}

static void history_free(struct history *history)
{
    list_each (link, &history->visits)
        visit_free(history, CONTAINER_OF(link, struct visit, link));
    list_remove(&history->link);
    free(history);
}

void histories_free(struct runtime *runtime)
{
    list_each (link, &runtime->histories)
        history_free(CONTAINER_OF(link, struct history, link));
}

bool history_is_recent(const struct call *call, uint64_t time)
{
    return time > 0 && (call->caller->kind == CALLER_OPERATOR || loop_now() - time < HISTORY_MS);
}

/* The list is in the order of use. The operator's history lasts as long as the process. */
static void forget_idle(struct list *all, const struct history *newest)
{
    list_each (link, all) {
        struct history *history = CONTAINER_OF(link, struct history, link);
        if (history == newest || newest->used_at - history->used_at <= HISTORY_MS)
            break;
        if (strcmp(history->caller, caller_operator.name) != 0)
            history_free(history);
    }
}

struct history *history_of(const struct call *call)
{
    struct list *all = &call->engine->runtime->histories;
    struct history *found = NULL;
    for (struct list *link = all->prev; link != all && !found; link = link->prev)
        if (strcmp(CONTAINER_OF(link, struct history, link)->caller, call->caller->name) == 0)
            found = CONTAINER_OF(link, struct history, link);
    if (!found) {
        size_t name_size = strlen(call->caller->name) + 1;
        found = alloc_zeroed(sizeof *found + name_size);
        memcpy(found->caller, call->caller->name, name_size);
        list_init(&found->visits);
    }
    found->used_at = loop_now();
    list_remove(&found->link);
    list_append(all, &found->link);
    forget_idle(all, found);
    return found;
}

static struct visit *visit_new(const struct call *call, struct history *history, const char *connection,
                               const char *repository)
{
    if (history->visit_count == HISTORY_MAX_REPOSITORIES) {
        struct visit *oldest = CONTAINER_OF(list_shift(&history->visits), struct visit, link);
        if (oldest->visibility != VISIBILITY_PUBLIC && history_is_recent(call, oldest->read_at))
            history->overflowed_at = MAX(history->overflowed_at, oldest->read_at);
        visit_free(history, oldest);
    }
    size_t first = strlen(connection) + 1, second = strlen(repository) + 1;
    struct visit *visit = alloc_zeroed(sizeof *visit + first + second);
    visit->connection = memcpy(visit + 1, connection, first);
    visit->repository = memcpy((char *)(visit + 1) + first, repository, second);
    history->visit_count++;
    return visit;
}

struct visit *history_visit(const struct call *call, const char *connection, const char *repository)
{
    struct history *history = history_of(call);
    struct visit *found = NULL;
    for (struct list *link = history->visits.prev; link != &history->visits && !found; link = link->prev) {
        struct visit *visit = CONTAINER_OF(link, struct visit, link);
        if (str_is_nocase(str_of(visit->repository), repository) && strcmp(visit->connection, connection) == 0)
            found = visit;
    }
    found = found ? found : visit_new(call, history, connection, repository);
    list_remove(&found->link);
    list_append(&history->visits, &found->link);
    return found;
}
