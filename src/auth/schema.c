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

    "CREATE TABLE accounts ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " forge TEXT NOT NULL,"
    " user_id INTEGER NOT NULL,"
    " forge_grant INTEGER NOT NULL,"
    " login TEXT NOT NULL,"
    " sealed TEXT," /* the forge's tokens, encrypted; NULL once they have expired */
    " renew_at INTEGER NOT NULL,"
    " UNIQUE (forge, user_id));"
    "CREATE TABLE clients ("
    " id TEXT PRIMARY KEY,"
    " name TEXT NOT NULL,"
    " redirect_uris TEXT NOT NULL,"
    " expires INTEGER NOT NULL);"
    "CREATE INDEX clients_by_expiry ON clients (expires);"
    "CREATE TABLE grants ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,"
    " kind TEXT NOT NULL,"
    " name TEXT,"
    " scope TEXT NOT NULL,"
    " resource TEXT NOT NULL,"
    " created INTEGER NOT NULL,"
    " expires INTEGER NOT NULL,"
    " last_used INTEGER,"
    " hash TEXT UNIQUE," /* of the access token, personal token or session */
    " hash_expires INTEGER,"
    " previous_hash TEXT UNIQUE,"
    " previous_expires INTEGER,"
    " client TEXT,"
    " redirect_uri TEXT,"
    " challenge TEXT,"
    " code_hash TEXT UNIQUE,"
    " family_hash TEXT UNIQUE,"
    " refresh_hash TEXT);"
    "CREATE INDEX grants_by_account ON grants (account, kind);"
    "CREATE UNIQUE INDEX grants_by_name ON grants (account, name) WHERE kind = 'token';",
    NULL,
};
