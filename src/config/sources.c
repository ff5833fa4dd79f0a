#include "config/sources.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/secrets.h"
#include "base/suggest.h"

#define MAX_SECRET_BYTES (16 * KIB)

enum { DEFAULT_TIMEOUT_SECONDS = 30 };

bool config_fail(struct config *config, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!config->error)
        config->error = arena_vprintf(&config->arena, format, arguments);
    va_end(arguments);
    return false;
}

const char *config_variable(struct config *config, const char *name)
{
    struct str value = str_trim(str_of(getenv(name)));
    return value.len > 0 ? arena_cstr(&config->arena, value) : NULL;
}

bool config_variable_flag(struct config *config, const char *name, bool *value)
{
    const char *text = config_variable(config, name);
    if (!text)
        return true;
    *value = words_find_nocase(WORDS("1", "true", "yes", "on"), str_of(text)) >= 0;
    return *value || words_find_nocase(WORDS("0", "false", "no", "off"), str_of(text)) >= 0 ||
           config_fail(config, "%s must be 1 or 0, not %s", name, quoted(&config->arena, str_of(text)));
}

bool config_variable_int(struct config *config, const char *name, int64_t least, int64_t most, int64_t *value)
{
    const char *text = config_variable(config, name);
    return !text || (str_to_int(str_of(text), value) && *value >= least && *value <= most) ||
           config_fail(config, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not %s", name, least, most,
                       quoted(&config->arena, str_of(text)));
}

const char *config_home_path(struct config *config, const char *rest)
{
    const char *home = config_variable(config, platform_home_variable);
    return home ? arena_printf(&config->arena, "%s/%s", home, rest) : NULL;
}

const char *config_xdg_path(struct config *config, const char *variable, const char *fallback, const char *rest)
{
    const char *base = config_variable(config, variable);
    if (base && path_is_absolute(base))
        return arena_printf(&config->arena, "%s/%s", base, rest);
    return config_home_path(config, arena_printf(&config->arena, "%s/%s", fallback, rest));
}

const char *config_user_path(struct config *config, enum user_folder folder, const char *rest)
{
    const struct user_folder_place *place = &platform_user_folders[folder];
    return config_xdg_path(config, place->variable, place->below_home, rest);
}

const char *config_path(struct config *config, const char *path, const char *beside)
{
    const char *in_home = str_starts(str_of(path), "~/") ? config_home_path(config, path + 2) : NULL;
    if (in_home)
        return in_home;
    const char *folder = beside ? dirname((char *)arena_cstr(&config->arena, str_of(beside))) : ".";
    if (path && !path_is_absolute(path) && strcmp(folder, ".") != 0)
        return arena_printf(&config->arena, "%s/%s", folder, path);
    return path;
}

const char *config_first_file(const char *const *paths, size_t count, const char *otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (paths[i] && path_is_absolute(paths[i]) && access(paths[i], F_OK) == 0)
            return paths[i];
    return otherwise;
}

const char *config_secret(struct config *config, const struct secret_source *source, const char *what,
                          const char **problem)
{
    struct arena *arena = &config->arena;
    struct str secret = str_of(source->value);
    const char *origin = "the configured value";
    if (source->value == NULL && source->file) {
        struct buf *content = arena_buf(arena);
        int error = buf_read_file(content, source->file, MAX_SECRET_BYTES);
        if (error) {
            *problem = arena_printf(arena, "its %s cannot be read from %s: %s", what, source->file, strerror(error));
            return NULL;
        }
        secret = str_without_bom(buf_str(content));
        origin = source->file;
    } else if (source->value == NULL) {
        if (!source->variable)
            return NULL;
        if (!config->secret_variables)
            config->secret_variables = arena_buf(arena);
        buf_join(config->secret_variables, ",", str_of(source->variable));
        secret = str_of(getenv(source->variable));
        origin = arena_printf(arena, "the variable %s", source->variable);
    }
    secret = str_trim(secret);
    if (secret.len == 0)
        *problem = arena_printf(arena, "its %s is missing: %s is empty", what, origin);
    else if (!str_is_word(secret, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"))
        *problem =
            arena_printf(arena, "its %s is unusable: %s must hold the %s alone, on one line, as plain UTF-8 text", what,
                         origin, what);
    else
        return secrets_keep(arena, secret);
    return NULL;
}

struct connection *connection_new(struct arena *arena, const char *name, const char *base_url, const char **problem)
{
    struct connection *connection = ARENA_NEW(arena, struct connection);
    struct url *base = &connection->base;
    /* The URL is never quoted: it may hold a password. */
    if (!url_parse(arena, str_trim(str_of(base_url)), base)) {
        *problem = "must be a URL such as https://git.example.com";
        return NULL;
    }
    if (base->userinfo || strchr(base->target, '?')) {
        *problem = "must hold no user name, password or query; give a token instead";
        return NULL;
    }
    struct str path = str_of(base->target);
    while (str_take_suffix(&path, "/"))
        continue;
    if (!str_take_suffix(&path, "/api/v1") && !str_take_suffix(&path, "/api/v3"))
        str_take_suffix(&path, "/api/v4");
    base->target = arena_cstr(arena, path);
    connection->name = name;
    connection->timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    if (base->secure && strcmp(base->authority, "codeberg.org") == 0)
        connection->ci = connection_new(arena, "ci.codeberg.org", "https://ci.codeberg.org", problem);
    return connection;
}

bool connection_same_server(const struct connection *a, const struct connection *b)
{
    return url_same_origin(&a->base, &b->base) && strcmp(a->base.target, b->base.target) == 0;
}

void config_add_connection(struct config *config, struct connection *connection)
{
    struct connection **slot = &config->connections;
    while (*slot && strcmp((*slot)->name, connection->name) != 0)
        slot = &(*slot)->next;
    connection->next = *slot ? (*slot)->next : NULL;
    *slot = connection;
}
