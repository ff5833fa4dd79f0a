/* What the store's own files share. */
#pragma once

#include <sqlite3.h>
#include <uv.h>

#include "auth/store/store.h"
#include "base/list.h"

enum { LOCK_TIMEOUT_MS = 5000 };

struct store {
    struct arena arena;
    const char *folder;
    sqlite3 *reader; /* the loop's connection */
    struct prepared_query *queries;
    sqlite3 *writer; /* once the store is open, only the thread pool uses it */
    uv_work_t work;
    struct transaction *running; /* NULL while the thread pool has none */
    struct list waiting;
    bool closing;
};

/* Returns SQLite's status. The values must outlast the statement's run. */
int store_bind(sqlite3_stmt *prepared, const struct sql_value *values);
/* Closes both connections, which may wait for the disk. */
void store_disconnect(struct store *store);
void store_free(struct store *store);
