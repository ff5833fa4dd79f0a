#include "auth/schema.h"

#include <stddef.h>

const char *const store_migrations[] = {
    "CREATE TABLE tokens ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " name TEXT NOT NULL,"
    " hash TEXT NOT NULL UNIQUE,"
    " scope TEXT NOT NULL,"
    " connections TEXT,"
    " created INTEGER NOT NULL,"
    " expires INTEGER NOT NULL,"
    " last_used INTEGER);"
    "CREATE UNIQUE INDEX tokens_by_name ON tokens (name);",
    NULL,
};
