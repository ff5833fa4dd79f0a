#include "auth/store/schema.h"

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
    "CREATE UNIQUE INDEX tokens_by_name ON tokens (name);"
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

    /* Version 3. Clients no longer expire. Version 2 does not say which of them were authorized, so all count as such,
     * and it set the expiry of those 90 days after their last activity. */
    "DROP INDEX clients_by_expiry;"
    "ALTER TABLE clients RENAME COLUMN expires TO last_active;"
    "ALTER TABLE clients ADD COLUMN authorized INTEGER NOT NULL DEFAULT 0;"
    "UPDATE clients SET authorized = 1, last_active = last_active - 90 * 86400;"
    "CREATE INDEX clients_by_activity ON clients (authorized, last_active);"
    "CREATE INDEX accounts_by_forge_grant ON accounts (forge, forge_grant);"
    "ALTER TABLE grants ADD COLUMN last_response TEXT;" /* to the latest refresh, encrypted */
    "ALTER TABLE grants ADD COLUMN last_refreshed INTEGER;"
    "ALTER TABLE grants ADD COLUMN replaces INTEGER NOT NULL DEFAULT 0;" /* whether a code ends its app's other grants
                                                                          */
    "CREATE TABLE sign_ins ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " hash TEXT NOT NULL UNIQUE," /* of its state and its browser */
    " browser_hash TEXT NOT NULL,"
    " expires INTEGER NOT NULL,"
    " client TEXT," /* this and the next five are the app's request; NULL for the account page */
    " name TEXT,"
    " redirect_uri TEXT,"
    " state TEXT,"
    " challenge TEXT,"
    " scope TEXT,"
    " login TEXT," /* whom the forge last named */
    " account INTEGER REFERENCES accounts ON DELETE SET NULL,"
    " error TEXT,"
    " error_description TEXT,"
    " confirmed INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX sign_ins_by_browser ON sign_ins (browser_hash);"
    "CREATE INDEX sign_ins_by_account ON sign_ins (account);"
    "CREATE INDEX sign_ins_by_expiry ON sign_ins (expires);",
    NULL,
};
