#include "config/saved_logins.h"

#include <errno.h>
#include <uv.h>

#include "base/file_version.h"
#include "base/log.h"
#include "base/suggest.h"
#include "config/sources.h"
#include "platform/files.h"

#define MAX_FILE_BYTES (256 * KIB)

static const char *const whose[] = {"the saved", "tea's", "fj's"};

static const char *own_file(struct config *config)
{
    return config_user_path(config, FOLDER_CONFIG, "forgejo-mcp/logins.json");
}

struct login_files login_files_find(struct config *config)
{
    /* Both programs name their folders differently on macOS and Windows, and have moved them between versions. */
    const char *tea[] = {config_user_path(config, FOLDER_CONFIG, "tea/config.yml"),
                         config_xdg_path(config, "LOCALAPPDATA", "Library/Application Support", "tea/config.yml"),
                         config_home_path(config, ".tea/tea.yml")};
    const char *fj[] = {config_user_path(config, FOLDER_DATA, "forgejo-cli/keys.json"),
                        config_user_path(config, FOLDER_DATA, "forgejo-cli.forgejo-cli/keys.json"),
                        config_user_path(config, FOLDER_DATA, "forgejo-cli/forgejo-cli/data/keys.json"),
                        config_user_path(config, FOLDER_DATA, "Cyborus.forgejo-cli/keys.json"),
                        config_user_path(config, FOLDER_DATA, "Cyborus/forgejo-cli/data/keys.json")};
    return (struct login_files){
        {own_file(config), config_first_file(tea, COUNT_OF(tea), tea[0]), config_first_file(fj, COUNT_OF(fj), fj[0])}};
}

uint64_t login_files_version(const struct login_files *files)
{
    uint64_t version = 0;
    for (size_t i = 0; i < COUNT_OF(files->paths); i++)
        version += file_version(files->paths[i]);
    return version;
}

struct saved_login *saved_login_new(struct config *config, const char *path, struct str name, const char *url,
                                    struct str token, enum token_program renewer)
{
    struct arena *arena = &config->arena;
    const char *problem = NULL;
    struct connection *connection = connection_new(arena, arena_cstr(arena, name), url, &problem);
    if (!connection) {
        log_warn("%s: the login %s is ignored: its url %s", path, quoted(arena, name), problem);
        return NULL;
    }
    if (name.len == 0 || str_has_control(name))
        connection->name = arena_printf(arena, "%s%s", connection->base.authority, connection->base.target);
    connection->renewer = renewer;
    struct saved_login *login = ARENA_MAKE(arena, struct saved_login, .connection = connection);
    if (token.len > 0)
        *(renewer ? &login->expiring_token : &connection->token) =
            config_secret(config, &(struct secret_source){arena_cstr(arena, token)}, "token", &connection->problem);
    else if (!renewer)
        log_warn("%s: the login \"%s\" holds no token, so it reads only public data", path, connection->name);
    return login;
}

/* A missing file is an empty one. Returns what is wrong, or NULL. */
static const char *read_text(struct arena *arena, const char *path, struct str *text)
{
    struct buf *content = arena_buf(arena);
    int error = path ? buf_read_file(content, path, MAX_FILE_BYTES) : ENOENT;
    *text = str_without_bom(buf_str(content));
    return error && error != ENOENT && error != ENOTDIR ? strerror(error) : NULL;
}

static const char *read_json(struct arena *arena, const char *path, struct json **root)
{
    struct str text;
    const char *problem = read_text(arena, path, &text);
    *root = problem ? NULL : json_parse(arena, str_trim(text).len > 0 ? text : STR("{}"), NULL);
    return problem ? problem : json_is(*root, JSON_OBJECT) ? NULL : "it does not hold a JSON object";
}

/* Our own file is {"URL": {"token": "..."}, ...}, with the latest login first. */
static struct saved_login *read_own_logins(struct config *config, const char *path, const struct json *root)
{
    struct saved_login *first = NULL, **end = &first;
    json_each (entry, root)
        if ((*end =
                 saved_login_new(config, path, STR(""), entry->key.data, json_get_str(entry, "token"), PROGRAM_NONE)))
            end = &(*end)->next;
    return first;
}

static struct saved_login *read_source(struct config *config, enum login_source source, const char *path)
{
    struct str text = {0};
    struct json *root = NULL;
    const char *problem =
        source == LOGINS_TEA ? read_text(&config->arena, path, &text) : read_json(&config->arena, path, &root);
    if (problem) {
        log_warn("%s: %s logins are ignored: %s", path, whose[source], problem);
        return NULL;
    }
    if (source == LOGINS_TEA)
        return text.len > 0 ? tea_read_logins(config, path, text) : NULL;
    return (source == LOGINS_FJ ? fj_read_logins : read_own_logins)(config, path, root);
}

static struct saved_login *login_for(struct saved_login *login, const struct saved_login *end,
                                     const struct connection *connection)
{
    while (login != end && !connection_same_server(login->connection, connection))
        login = login->next;
    return login == end ? NULL : login;
}

struct saved_login *saved_logins_read(struct config *config, const struct login_files *files)
{
    struct saved_login *first = NULL, **end = &first;
    for (enum login_source source = LOGINS_OWN; source < LOGIN_SOURCE_COUNT; source++) {
        struct saved_login **source_start = end;
        for (*end = read_source(config, source, files->paths[source]); *end;) {
            struct saved_login *earlier = login_for(first, *source_start, (*end)->connection);
            if (earlier && earlier->ssh_host.len == 0)
                earlier->ssh_host = (*end)->ssh_host;
            if (earlier)
                *end = (*end)->next;
            else
                end = &(*end)->next;
        }
    }
    return first;
}

void saved_logins_apply(struct config *config)
{
    if (!config->connections) {
        struct login_files files = login_files_find(config);
        for (const struct saved_login *login = saved_logins_read(config, &files); login; login = login->next)
            if (!config_connection(config, login->connection->name))
                config_add_connection(config, login->connection);
        return;
    }
    for (struct connection *connection = config->connections; connection; connection = connection->next) {
        if (connection->token || connection->problem)
            continue;
        const struct saved_login *login =
            login_for(read_source(config, LOGINS_OWN, own_file(config)), NULL, connection);
        connection->token = login ? login->connection->token : NULL;
    }
}

const char *saved_logins_write(struct config *config, const struct connection *connection, const char *token)
{
    struct arena *arena = &config->arena;
    const char *path = own_file(config), *url = url_text(arena, &connection->base);
    if (!path)
        return arena_printf(arena, "there is no folder for logins, since %s is not set", platform_home_variable);
    struct json *earlier, *root = json_new(arena, JSON_OBJECT);
    const char *problem = read_json(arena, path, &earlier);
    if (problem)
        return arena_printf(arena, "%s is left as it was: %s", path, problem);
    if (token) {
        json_set(root, url, json_new(arena, JSON_OBJECT));
        json_set(json_get(root, url), "token", json_new_str(arena, str_of(token)));
    } else if (!json_get(earlier, url)) {
        return arena_printf(arena, "%s holds no login for %s", path, url);
    }
    json_each (entry, earlier)
        if (!str_is(entry->key, url))
            json_set(root, entry->key.data, json_copy(arena, entry));
    struct buf *text = arena_buf(arena);
    json_add(text, root);
    buf_add_char(text, '\n');
    int status = file_make_folders(path);
    if (status == 0)
        status = file_write_private(path, text->data, text->len, true);
    return status < 0 ? arena_printf(arena, "%s cannot be written: %s", path, uv_strerror(status)) : NULL;
}
