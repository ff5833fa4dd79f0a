/* The daemon's SQLite database. Several processes may have it open. */
#pragma once

#include "base/json.h"

/* NULL with `error` set on failure, and with `error` NULL when it does not exist and `create` is false.
 * Brings an older schema up to date. */
struct store *store_open(struct arena *arena, const char *folder, bool create, const char **error);
/* NULL is allowed. */
void store_close(struct store *store);

/* A statement's parameter. A text whose `data` is NULL is SQL's NULL. */
struct sql_value {
    struct str text;
    int64_t number;
    bool is_number;
};

#define SQL_TEXT(value) ((struct sql_value){.text = (value)})
#define SQL_INT(value) ((struct sql_value){.number = (value), .is_number = true})
#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__})

/* Runs one statement, with a value for each of its parameters. `sql` must be a constant: it is prepared only once.
 * Returns an array of rows, each an object by column name and without its NULLs; or NULL after logging the failure.
 * RETURNING shows what a change touched. */
struct json *store_query(struct store *store, struct arena *arena, const char *sql, const struct sql_value *values);
