/* The daemon's SQLite database. Several processes may have it open.
 *
 * Reads are look-ups by index and run on the loop: in WAL mode they wait for no writer. Writes may wait for the disk
 * or for another process's lock, so they run in libuv's thread pool, one at a time and in the order of their commits.
 */
#pragma once

#include "base/json.h"

/* NULL with `error` set on failure, and with `error` NULL when it does not exist and `create` is false.
 * Brings an older schema up to date. Only that, and creating the store, can wait for the disk or a lock. */
struct store *store_open(struct arena *arena, const char *folder, bool create, const char **error);
/* Whether opening this folder now would give the same file. NULL is allowed for both. */
bool store_is_at(const struct store *store, const char *folder);
/* The loop runs on until the writes that were committed have ended. NULL is allowed. */
void store_close(struct store *store);

/* A statement's parameter. A text whose `data` is NULL is SQL's NULL. */
struct sql_value {
    enum { SQL_VALUE_END, SQL_VALUE_TEXT, SQL_VALUE_NUMBER } type;
    struct str text;
    int64_t number;
};

#define SQL_TEXT(value) ((struct sql_value){SQL_VALUE_TEXT, .text = (value)})
#define SQL_INT(value) ((struct sql_value){SQL_VALUE_NUMBER, .number = (value)})
#define SQL_NULL ((struct sql_value){SQL_VALUE_TEXT})
#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {SQL_VALUE_END}})

/* Runs one statement that only reads. `sql` must be a constant: it is prepared only once. `values` may be NULL.
 * Returns an array of rows, each an object by column name and without its NULLs; or NULL after logging the failure. */
struct json *store_query(struct store *store, struct arena *arena, const char *sql, const struct sql_value *values);

enum { STORE_FAILED = -1 };

/* `result` is the first column of the last row that a statement returned, 0 when there was no row, or STORE_FAILED.
 * A failure has been logged, and has changed nothing. */
typedef void store_handler(void *context, int64_t result);

/* Statements that take effect together or not at all. Nothing runs before the commit. */
struct transaction *transaction_begin(struct store *store);
/* `sql` must be a constant. The values are copied; those beyond the statement's parameters are ignored. */
void transaction_add(struct transaction *transaction, const char *sql, const struct sql_value *values);
/* Makes it wait for another process's lock for as long as the store is open, instead of failing after five seconds. */
void transaction_wait_indefinitely(struct transaction *transaction);
/* Takes the transaction over, and calls `on_done` in a later turn of the loop, once the change is on disk. Freeing
 * `arena` cancels that call, but not the change. */
void transaction_commit(struct transaction *transaction, struct arena *arena, store_handler *on_done, void *context);
/* The same for a change that nobody waits for. */
void transaction_commit_detached(struct transaction *transaction);
