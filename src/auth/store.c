#include "auth/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "auth/schema.h"
#include "base/log.h"

enum { BUSY_TIMEOUT_MS = 5000 };

struct statement {
    struct statement *next;
    const char *sql;
    sqlite3_stmt *prepared;
};

struct store {
    struct arena arena;
    sqlite3 *database;
    struct statement *statements;
};

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
    for (const struct statement *known = store->statements; known; known = known->next)
        if (known->sql == sql)
            return known->prepared;
    sqlite3_stmt *prepared;
    if (sqlite3_prepare_v3(store->database, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL) != SQLITE_OK)
        return NULL;
    struct statement *statement = ARENA_NEW(&store->arena, struct statement);
    *statement = (struct statement){store->statements, sql, prepared};
    store->statements = statement;
    return prepared;
}

static struct json *read_row(struct arena *arena, sqlite3_stmt *prepared)
{
    struct json *row = json_new(arena, JSON_OBJECT);
    for (int i = 0; i < sqlite3_column_count(prepared); i++) {
        int type = sqlite3_column_type(prepared, i);
        if (type == SQLITE_NULL)
            continue;
        const char *text = (const char *)sqlite3_column_text(prepared, i);
        struct json *value = json_new_str(arena, (struct str){text, (size_t)sqlite3_column_bytes(prepared, i)});
        if (type == SQLITE_INTEGER)
            value->type = JSON_NUMBER;
        json_set(row, arena_cstr(arena, str_of(sqlite3_column_name(prepared, i))), value);
    }
    return row;
}

static int run(struct arena *arena, sqlite3_stmt *prepared, const struct sql_value *values, struct json *rows)
{
    int status = SQLITE_OK;
    for (int i = 0; values && status == SQLITE_OK && i < sqlite3_bind_parameter_count(prepared); i++)
        status = values[i].is_number
                     ? sqlite3_bind_int64(prepared, i + 1, values[i].number)
                     : sqlite3_bind_text(prepared, i + 1, values[i].text.data, (int)values[i].text.len, SQLITE_STATIC);
    if (status != SQLITE_OK)
        return status;
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW)
        json_append(rows, read_row(arena, prepared));
    return status;
}

struct json *store_query(struct store *store, struct arena *arena, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *prepared = prepare(store, sql);
    struct json *rows = json_new(arena, JSON_ARRAY);
    if (!prepared || run(arena, prepared, values, rows) != SQLITE_DONE) {
        log_error("the token store failed: %s", sqlite3_errmsg(store->database));
        rows = NULL;
    }
    sqlite3_reset(prepared);
    return rows;
}

static bool execute(struct store *store, const char *sql)
{
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

/* Returns what went wrong, or NULL. The transaction keeps two processes from migrating at once. */
static const char *migrate(struct store *store, struct arena *arena)
{
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);
    /* In WAL mode the daemon's look-ups never wait for a writer. */
    if (!execute(store, "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; BEGIN IMMEDIATE"))
        return sqlite3_errmsg(store->database);
    const struct json *row = json_first(store_query(store, arena, "PRAGMA user_version", NULL));
    int64_t found = json_get_int(row, "user_version"), version = 0;
    for (; store_migrations[version]; version++)
        if (version >= found && !execute(store, arena_printf(arena, "%s; PRAGMA user_version = %d",
                                                             store_migrations[version], (int)version + 1)))
            return sqlite3_errmsg(store->database);
    if (found > version)
        return "it was written by a newer version of this program";
    return execute(store, "COMMIT") ? NULL : sqlite3_errmsg(store->database);
}

/* Returns 0 or an errno value. SQLite gives its other files the mode of this one. */
static int create_private_file(struct arena *arena, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        if (mkdir(arena_cstr(arena, (struct str){path, (size_t)(slash - path)}), S_IRWXU) != 0 && errno != EEXIST)
            return errno;
    /* Never an existing file: closing that would release the locks that this process holds on it. */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno == EEXIST ? 0 : errno;
    close(file);
    return 0;
}

struct store *store_open(struct arena *arena, const char *folder, bool create, const char **error)
{
    *error = !folder && create ? "there is no folder for the token store: set FORGEJO_MCP_STATE_DIR" : NULL;
    if (!folder)
        return NULL;
    const char *path = arena_printf(arena, "%s/tokens.db", folder);
    int status = create ? create_private_file(arena, path) : access(path, F_OK) == 0 ? 0 : errno;
    if (status == ENOENT && !create)
        return NULL;
    struct store *store = NEW(struct store);
    const char *cause = status ? strerror(status)
                        : sqlite3_open_v2(path, &store->database, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK
                            ? sqlite3_errmsg(store->database)
                            : migrate(store, arena);
    if (!cause)
        return store;
    *error = arena_printf(arena, "the token store %s cannot be opened: %s", path, cause);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (const struct statement *statement = store->statements; statement; statement = statement->next)
        sqlite3_finalize(statement->prepared);
    sqlite3_close(store->database);
    arena_free(&store->arena);
    free(store);
}
