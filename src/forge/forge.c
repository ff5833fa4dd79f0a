#include "forge/forge.h"

#include <assert.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/loop.h"

static struct url api_of(struct arena *arena, const struct connection *connection, const struct dialect *dialect)
{
    struct url api = connection->base;
    /* GitHub's own hosting has its API on a host apart; only its self-hosted server uses a path. */
    bool hosted = connection->kind == FORGE_GITHUB &&
                  (strcmp(api.host, "github.com") == 0 || strcmp(api.host, "api.github.com") == 0 ||
                   str_ends(str_of(api.host), ".ghe.com"));
    if (!hosted) {
        api.target = arena_printf(arena, "%s%s", api.target, dialect->api_root);
    } else if (!str_starts(str_of(api.host), "api.")) {
        api.host = arena_printf(arena, "api.%s", api.host);
        api.authority = arena_printf(arena, "api.%s", api.authority);
    }
    return api;
}

static void select_endpoints(struct forge *forge)
{
    forge->dialect = forge->parent ? &dialect_woodpecker : dialect_of(forge->kind);
    dialect_select(forge->dialect, forge->version, forge->endpoints);
}

static struct forge *open_connection(const struct connection *connection, const struct forge *parent)
{
    struct forge *forge = NEW(struct forge);
    forge->parent = parent;
    forge->connection = connection;

    forge->kind = connection->kind;
    select_endpoints(forge);
    forge->page_cap = forge->dialect->page_cap;
    forge->api = api_of(&forge->arena, connection, forge->dialect);
    forge->http = http_client_new(
        &(struct http_client_options){forge->api, connection->tls, (uint64_t)connection->timeout_seconds * 1000});
    return forge;
}

struct forge *forge_new(const struct config *config, const struct connection *connection)
{
    struct forge *forge = open_connection(connection, NULL);
    forge->everywhere = config->repositories;
    forge->ci = connection->ci ? open_connection(connection->ci, forge) : NULL;
    return forge;
}

void forge_free(struct forge *forge)
{
    if (forge->ci)
        forge_free(forge->ci);
    list_remove(&forge->link);
    http_client_free(forge->http);
    buf_free(&forge->remotes);
    for (size_t i = 0; i < COUNT_OF(forge->pull_heads); i++)
        buf_free(&forge->pull_heads[i]);
    arena_free(&forge->arena);
    free(forge);
}

bool forge_is_native(const struct forge *forge)
{
    return !forge->parent && forge->kind != FORGE_GITHUB && forge->kind != FORGE_GITLAB;
}

void forge_add_credentials(const struct forge *forge, const char *token, struct buf *lines)
{
    if (token)
        buf_printf(lines, "Authorization: %s %s\r\n", forge->dialect->auth_scheme, token);
    buf_add_cstr(lines, forge->connection->headers);
}

void forge_learn_version(struct forge *forge, struct str text)
{
    (void)snprintf(forge->version_text, sizeof forge->version_text, "%.*s", STR_ARG(text));
    char *rest = forge->version_text + (forge->version_text[0] == 'v');
    forge->version.major = strtoll(rest, &rest, 10);
    forge->version.minor = *rest == '.' ? strtoll(rest + 1, NULL, 10) : 0;
    forge->version.released = !str_contains(text, "-dev");
    forge->version_valid_until = loop_now() + FORGE_FACTS_MS;
    if (forge->connection->kind == FORGE_UNKNOWN && str_contains(text, "+gitea-"))
        forge->kind = FORGE_FORGEJO;
    select_endpoints(forge);
}

const char *forge_flavour_name(const struct forge *forge)
{
    return forge_kind_names[forge->kind];
}

bool forge_knows_flavour(const struct forge *forge)
{
    return forge->version_valid_until > 0 || !forge_is_native(forge);
}

const struct endpoint *forge_endpoint(const struct forge *forge, enum endpoint_id id)
{
    assert(forge_knows_flavour(forge) || !endpoint_varies(id));
    return forge->endpoints[id];
}

const char *forge_endpoint_denial(struct arena *arena, const struct forge *forge, enum endpoint_id id)
{
    if (forge_endpoint(forge, id))
        return NULL;
    const struct endpoint *first = dialect_first(forge->dialect, id);
    const char *name = forge->dialect->name, *action = endpoint_model(id)->action;
    action = action ? action : "do this";
    if (!first || version_within(forge->version, first->since, (struct forge_version){0}))
        return arena_printf(arena, "The API of %s%s%s cannot %s.", name, *forge->version_text ? " " : "",
                            forge->version_text, action);
    return arena_printf(arena, "The API of %s %s cannot %s: that needs %s %" PRId64 ".%" PRId64 " or later.", name,
                        forge->version_text, action, name, first->since.major, first->since.minor);
}

bool forge_may_serve(const struct forge *forge, enum endpoint_id id)
{
    enum forge_kind kind = forge->connection->kind;
    if (forge->ci && forge->ci->endpoints[id])
        return true;
    if (!forge_is_native(forge) || !endpoint_varies(id))
        return forge->endpoints[id];
    return dialect_first(dialect_of(kind), id) ||
           (kind == FORGE_UNKNOWN && dialect_first(dialect_of(FORGE_FORGEJO), id));
}

bool forge_is_confined(const struct forge *forge)
{
    return forge->connection->repositories || forge->everywhere;
}

static bool list_allows(const struct forge *forge, const char *const *patterns, const char *full_name)
{
    for (const char *const *pattern = patterns; full_name && pattern && *pattern; pattern++)
        if (strcmp(*pattern, REPOSITORIES_WORKSPACE) == 0 ? lines_contain(buf_str(&forge->remotes), str_of(full_name))
                                                          : fnmatch(*pattern, full_name, FNM_CASEFOLD) == 0)
            return true;
    return !patterns;
}

bool forge_allows(const struct forge *forge, const char *full_name)
{
    return list_allows(forge, forge->connection->repositories, full_name) &&
           list_allows(forge, forge->everywhere, full_name);
}

const char *forge_repository_at(struct arena *arena, const struct forge *forge, const struct url *url)
{
    struct str target = str_of(url->target), path = str_cut(&target, '?');
    if (!url_same_origin(url, &forge->api))
        return NULL;
    if (str_take_prefix(&path, forge->api.target))
        str_take_prefix(&path, "/repos");
    else
        str_take_prefix(&path, forge->connection->base.target);
    str_take_prefix(&path, "/");
    struct str owner = url_decode(arena, str_cut(&path, '/'), false);
    return arena_printf(arena, "%s/%s", owner.data, url_decode(arena, str_cut(&path, '/'), false).data);
}
