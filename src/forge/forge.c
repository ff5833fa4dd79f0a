#include "forge/forge.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/loop.h"

enum { NATIVE_PAGE_CAP = 50, FOREIGN_PAGE_CAP = 100 };

static struct url api_of(struct arena *arena, const struct connection *connection)
{
    struct url api = connection->base;
    /* GitHub's own hosting has its API on a host apart; only its self-hosted server uses a path. */
    bool hosted = connection->kind == FORGE_GITHUB &&
                  (strcmp(api.host, "github.com") == 0 || strcmp(api.host, "api.github.com") == 0 ||
                   str_ends(str_of(api.host), ".ghe.com"));
    if (!hosted) {
        int version = connection->kind == FORGE_GITHUB ? 3 : connection->kind == FORGE_GITLAB ? 4 : 1;
        api.target = arena_printf(arena, "%s/api/v%d", api.target, version);
    } else if (!str_starts(str_of(api.host), "api.")) {
        api.host = arena_printf(arena, "api.%s", api.host);
        api.authority = arena_printf(arena, "api.%s", api.authority);
    }
    return api;
}

struct forge *forge_new(const struct connection *connection)
{
    struct forge *forge = NEW(struct forge);
    forge->connection = connection;
    forge->kind = connection->kind;
    forge->page_cap = forge_is_native(forge) ? NATIVE_PAGE_CAP : FOREIGN_PAGE_CAP;
    forge->api = api_of(&forge->arena, connection);
    forge->http = http_client_new(
        &(struct http_client_options){forge->api, connection->tls, (uint64_t)connection->timeout_seconds * 1000});
    return forge;
}

void forge_free(struct forge *forge)
{
    list_remove(&forge->link);
    http_client_free(forge->http);
    arena_free(&forge->arena);
    free(forge);
}

bool forge_is_native(const struct forge *forge)
{
    return forge->kind != FORGE_GITHUB && forge->kind != FORGE_GITLAB;
}

const char *forge_repository_route(const struct forge *forge)
{
    return forge->kind == FORGE_GITLAB ? "/projects/{owner}%2F{repo}" : "/repos/{owner}/{repo}";
}

void forge_add_credentials(const struct forge *forge, const char *token, struct buf *lines)
{
    if (token) {
        buf_add_cstr(lines, forge_is_native(forge) ? "Authorization: token " : "Authorization: Bearer ");
        buf_add_cstr(lines, token);
        buf_add_cstr(lines, "\r\n");
    }
    buf_add_cstr(lines, forge->connection->headers);
}

void forge_learn_version(struct forge *forge, struct str text)
{
    (void)snprintf(forge->version_text, sizeof forge->version_text, "%.*s", STR_ARG(text));
    char *rest = forge->version_text + (forge->version_text[0] == 'v');
    forge->version.major = strtoll(rest, &rest, 10);
    forge->version.minor = *rest == '.' ? strtoll(rest + 1, NULL, 10) : 0;
    forge->version_valid_until = loop_now() + FORGE_FACTS_MS;
    if (forge->connection->kind == FORGE_UNKNOWN && str_contains(text, "+gitea-"))
        forge->kind = FORGE_FORGEJO;
}

bool forge_at_least(const struct forge *forge, struct forge_version version)
{
    return forge->version.major != version.major ? forge->version.major > version.major
                                                 : forge->version.minor >= version.minor;
}

bool forge_allows(const struct forge *forge, const char *full_name)
{
    const char *const *pattern = forge->connection->repositories;
    if (!pattern)
        return true;
    while (*pattern && !(full_name && fnmatch(*pattern, full_name, FNM_CASEFOLD) == 0))
        pattern++;
    return *pattern != NULL;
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
