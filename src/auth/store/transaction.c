/* The queue of writes. While a transaction is in the thread pool, the loop touches only its `waiter` and `link`. */
#include <stdio.h>
#include <stdlib.h>

#include "auth/store/internal.h"
#include "base/log.h"
#include "base/loop.h"

/* How long one attempt waits for another process's lock. Between attempts, those who have waited too long give up. */
enum { ATTEMPT_MS = 100, MAX_ERROR_BYTES = 200 };

struct statement {
    struct statement *next;
    const char *sql;
    const struct sql_value *values;
};

/* It lives in the arena of whoever waits. It and its transaction each clear the other's pointer when they go. */
struct waiter {
    struct transaction *transaction;
    store_handler *on_done;
    void *context;
};

struct transaction {
    struct list link; /* in the store's `waiting` */
    struct arena arena;
    struct store *store;
    struct statement *statements, **end;
    struct waiter *waiter; /* NULL when nobody waits */
    uint64_t deadline;     /* by loop_now */
    bool waits_indefinitely;
    /* The outcome of the last attempt. */
    int status;
    int64_t result;
    char error[MAX_ERROR_BYTES];
};

struct transaction *transaction_begin(struct store *store)
{
    struct transaction *transaction = NEW(struct transaction);
    *transaction = (struct transaction){.store = store, .end = &transaction->statements};
    return transaction;
}

void transaction_add(struct transaction *transaction, const char *sql, const struct sql_value *values)
{
    struct arena *arena = &transaction->arena;
    size_t count = 0;
    while (values && values[count].type != SQL_VALUE_END)
        count++;
    struct sql_value *copies = ARENA_ARRAY(arena, struct sql_value, count + 1);
    for (size_t i = 0; i < count; i++) {
        copies[i] = values[i];
        if (values[i].text.data)
            copies[i].text = arena_str(arena, values[i].text);
    }
    struct statement *statement = *transaction->end = ARENA_MAKE(arena, struct statement, NULL, sql, copies);
    transaction->end = &statement->next;
}

void transaction_wait_indefinitely(struct transaction *transaction)
{
    transaction->waits_indefinitely = true;
}

/* Runs in the thread pool. */
static int run_statement(sqlite3 *writer, const struct statement *statement, int64_t *result)
{
    sqlite3_stmt *prepared;
    int status = sqlite3_prepare_v2(writer, statement->sql, -1, &prepared, NULL);
    if (status == SQLITE_OK)
        status = store_bind(prepared, statement->values);
    if (status == SQLITE_OK)
        while ((status = sqlite3_step(prepared)) == SQLITE_ROW)
            *result = sqlite3_column_int64(prepared, 0);
    sqlite3_finalize(prepared);
    return status == SQLITE_DONE ? SQLITE_OK : status;
}

/* Runs in the thread pool. */
static void attempt(uv_work_t *work)
{
    const struct store *store = CONTAINER_OF(work, struct store, work);
    struct transaction *transaction = store->running;
    sqlite3_busy_timeout(store->writer, ATTEMPT_MS);
    transaction->result = 0;
    int status = sqlite3_exec(store->writer, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    for (const struct statement *next = transaction->statements; next && status == SQLITE_OK; next = next->next)
        status = run_statement(store->writer, next, &transaction->result);
    if (status == SQLITE_OK)
        status = sqlite3_exec(store->writer, "COMMIT", NULL, NULL, NULL);
    if (status != SQLITE_OK) {
        (void)snprintf(transaction->error, sizeof transaction->error, "%s", sqlite3_errmsg(store->writer));
        sqlite3_exec(store->writer, "ROLLBACK", NULL, NULL, NULL);
    }
    transaction->status = status;
}

/* `error` is NULL on success. */
static void finish(struct transaction *transaction, const char *error)
{
    struct waiter *waiter = transaction->waiter;
    int64_t result = error ? STORE_FAILED : transaction->result;
    if (error)
        log_error("the token store failed: %s", error);
    list_remove(&transaction->link);
    arena_free(&transaction->arena);
    free(transaction);
    if (waiter) {
        waiter->transaction = NULL;
        waiter->on_done(waiter->context, result);
    }
}

static void give_up_overdue(struct store *store)
{
    list_each (link, &store->waiting) {
        struct transaction *transaction = CONTAINER_OF(link, struct transaction, link);
        if (transaction->deadline <= loop_now() && (store->closing || !transaction->waits_indefinitely))
            finish(transaction, "another process has kept it locked for too long");
    }
}

static void dispatch(struct store *store);

static void on_attempted(uv_work_t *work, int cancelled)
{
    (void)cancelled;
    struct store *store = CONTAINER_OF(work, struct store, work);
    struct transaction *transaction = store->running;
    /* `running` stays set meanwhile, so a handler that commits again only adds to the queue. */
    if (transaction->status == SQLITE_BUSY)
        give_up_overdue(store);
    else
        finish(transaction, transaction->status == SQLITE_OK ? NULL : transaction->error);
    store->running = NULL;
    dispatch(store);
}

/* Runs in the thread pool. */
static void disconnect(uv_work_t *work)
{
    store_disconnect(CONTAINER_OF(work, struct store, work));
}

static void on_disconnected(uv_work_t *work, int cancelled)
{
    (void)cancelled;
    store_free(CONTAINER_OF(work, struct store, work));
}

static void dispatch(struct store *store)
{
    if (store->running)
        return;
    if (!list_empty(&store->waiting)) {
        store->running = CONTAINER_OF(store->waiting.next, struct transaction, link);
        uv_queue_work(loop_get(), &store->work, attempt, on_attempted);
    } else if (store->closing) {
        uv_queue_work(loop_get(), &store->work, disconnect, on_disconnected);
    }
}

void transaction_commit_detached(struct transaction *transaction)
{
    transaction->deadline = loop_now() + LOCK_TIMEOUT_MS;
    list_append(&transaction->store->waiting, &transaction->link);
    dispatch(transaction->store);
}

static void stop_waiting(void *context)
{
    const struct waiter *waiter = context;
    if (waiter->transaction)
        waiter->transaction->waiter = NULL;
}

void transaction_commit(struct transaction *transaction, struct arena *arena, store_handler *on_done, void *context)
{
    transaction->waiter = ARENA_MAKE(arena, struct waiter, transaction, on_done, context);
    arena_on_free(arena, stop_waiting, transaction->waiter);
    transaction_commit_detached(transaction);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    store->closing = true;
    dispatch(store);
}
