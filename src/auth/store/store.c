/* Opens the store, and reads it. */
#include "auth/store/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "auth/store/schema.h"
#include "base/log.h"

/* A reader meets a lock only while another process repairs the write-ahead log after a crash. */
enum { READ_TIMEOUT_MS = 5 };

struct prepared_query {
    struct prepared_query *next;
    const char *sql;
    sqlite3_stmt *prepared;
};

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
    for (const struct prepared_query *known = store->queries; known; known = known->next)
        if (known->sql == sql)
            return known->prepared;
    sqlite3_stmt *prepared;
    if (sqlite3_prepare_v3(store->reader, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL) != SQLITE_OK)
        return NULL;
    store->queries = ARENA_MAKE(&store->arena, struct prepared_query, store->queries, sql, prepared);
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

int store_bind(sqlite3_stmt *prepared, const struct sql_value *values)
{
    int status = SQLITE_OK, count = values ? sqlite3_bind_parameter_count(prepared) : 0;
    for (int i = 0; status == SQLITE_OK && i < count && values[i].type != SQL_VALUE_END; i++)
        status = values[i].type == SQL_VALUE_NUMBER
                     ? sqlite3_bind_int64(prepared, i + 1, values[i].number)
                     : sqlite3_bind_text(prepared, i + 1, values[i].text.data, (int)values[i].text.len, SQLITE_STATIC);
    return status;
}

static int run(struct arena *arena, sqlite3_stmt *prepared, const struct sql_value *values, struct json *rows)
{
    int status = store_bind(prepared, values);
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
        log_error("the token store failed: %s", sqlite3_errmsg(store->reader));
        rows = NULL;
    }
    sqlite3_reset(prepared);
    return rows;
}

static bool execute(sqlite3 *connection, const char *sql)
{
    return sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK;
}

/* 0 for a new file, and -1 on failure. */
static int schema_version(sqlite3 *connection)
{
    sqlite3_stmt *prepared;
    if (sqlite3_prepare_v2(connection, "PRAGMA user_version", -1, &prepared, NULL) != SQLITE_OK)
        return -1;
    int version = sqlite3_step(prepared) == SQLITE_ROW ? sqlite3_column_int(prepared, 0) : -1;
    sqlite3_finalize(prepared);
    return version;
}

/* Returns what went wrong, or NULL. */
static const char *migrate(sqlite3 *connection, struct arena *arena)
{
    int latest = STORE_OLDEST_VERSION + (int)words_count(store_migrations) - 1, found = schema_version(connection);
    if (found == latest)
        return NULL;
    /* The transaction keeps two processes from migrating at once, so the version counts only once it has begun. */
    if (!execute(connection, "BEGIN IMMEDIATE") || (found = schema_version(connection)) < 0)
        return sqlite3_errmsg(connection);
    if (found > latest)
        return "it was written by a newer version of this program";
    if (found > 0 && found < STORE_OLDEST_VERSION)
        return "it was written before the first release, and cannot be upgraded; move it away, and make new tokens";
    for (int version = MAX(found + 1, STORE_OLDEST_VERSION); version <= latest; version++)
        if (!execute(connection, arena_printf(arena, "%s; PRAGMA user_version = %d",
                                              store_migrations[version - STORE_OLDEST_VERSION], version)))
            return sqlite3_errmsg(connection);
    return execute(connection, "COMMIT") ? NULL : sqlite3_errmsg(connection);
}

/* Returns what went wrong, or NULL. */
static const char *open_connection(sqlite3 **connection, const char *path, int timeout_ms, const char *settings)
{
    bool opened = sqlite3_open_v2(path, connection, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                  sqlite3_busy_timeout(*connection, timeout_ms) == SQLITE_OK && execute(*connection, settings);
    return opened ? NULL : sqlite3_errmsg(*connection);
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
    store->folder = arena_cstr(&store->arena, str_of(folder));
    list_init(&store->waiting);
    const char *cause = status ? strerror(status)
                               : open_connection(&store->writer, path, LOCK_TIMEOUT_MS,
                                                 "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON");
    if (!cause)
        cause = migrate(store->writer, arena);
    if (!cause)
        cause = open_connection(&store->reader, path, READ_TIMEOUT_MS, "PRAGMA query_only = ON");
    if (!cause)
        return store;
    *error = arena_printf(arena, "the token store %s cannot be opened: %s", path, cause);
    store_disconnect(store);
    store_free(store);
    return NULL;
}

bool store_is_at(const struct store *store, const char *folder)
{
    int moved = 0;
    return store && folder && strcmp(store->folder, folder) == 0 &&
           sqlite3_file_control(store->reader, "main", SQLITE_FCNTL_HAS_MOVED, &moved) == SQLITE_OK && !moved;
}

void store_disconnect(struct store *store)
{
    for (const struct prepared_query *query = store->queries; query; query = query->next)
        sqlite3_finalize(query->prepared);
    sqlite3_close(store->reader);
    sqlite3_close(store->writer);
}

void store_free(struct store *store)
{
    arena_free(&store->arena);
    free(store);
}
