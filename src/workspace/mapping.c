#include "workspace/mapping.h"

#include "base/suggest.h"
#include "config/sources.h"

static const struct public_host {
    const char *host, *ssh_host;
    enum forge_kind kind;
} public_hosts[] = {
    {"github.com", "ssh.github.com", FORGE_GITHUB},
    {"gitlab.com", "altssh.gitlab.com", FORGE_GITLAB},
    {"codeberg.org", "codeberg.org", FORGE_FORGEJO},
};

/* The best of the connections offered for one remote. */
struct match {
    const struct remote_address *address;
    struct connection *best;
    size_t score;
    bool tied; /* with a connection to another server */
};

/* Removes the connection's sub-path from the front of a remote's path. */
static bool take_sub_path(struct str *path, const struct connection *connection)
{
    struct str rest = *path;
    const char *sub_path = connection->base.target;
    if (*sub_path && !(str_take_prefix(&rest, sub_path + 1) && str_take_prefix(&rest, "/")))
        return false;
    *path = rest;
    return true;
}

/* 0 when the connection does not serve the address. */
static size_t score(const struct remote_address *address, const struct connection *connection, struct str ssh_host)
{
    struct str path = address->path;
    if (address->scheme != REMOTE_SSH)
        return strcmp(address->authority, connection->base.authority) == 0 && take_sub_path(&path, connection)
                   ? 1 + strlen(connection->base.target)
                   : 0;
    if (strchr(address->authority, ':') && str_is_nocase(ssh_host, address->authority))
        return 2;
    return strcmp(address->host, connection->base.host) == 0 || str_is_nocase(str_cut(&ssh_host, ':'), address->host);
}

static void consider(struct match *match, struct connection *connection, struct str ssh_host)
{
    size_t points = score(match->address, connection, ssh_host);
    if (points > match->score)
        *match = (struct match){match->address, connection, points};
    else if (match->best && points == match->score && !connection_same_server(match->best, connection))
        match->tied = true;
}

static struct saved_login *logins(struct mapping *mapping)
{
    if (!mapping->logins_read)
        mapping->logins = saved_logins_read(mapping->config, &mapping->login_files);
    mapping->logins_read = true;
    return mapping->logins;
}

/* A configured connection to the same server comes first, so that its restrictions cannot be stepped around. */
static struct connection *adopt(struct mapping *mapping, struct connection *found)
{
    struct config *config = mapping->config;
    struct connection *namesake = config_connection(config, found->name);
    if (namesake && connection_same_server(namesake, found))
        return namesake;
    for (struct connection *configured = config->connections; configured; configured = configured->next)
        if (connection_same_server(configured, found))
            return configured;
    if (namesake)
        found->name = arena_printf(&config->arena, "%s (workspace)", found->name);
    return found;
}

static struct connection *host_connection(struct mapping *mapping, struct str authority, bool secure,
                                          enum forge_kind kind)
{
    struct arena *arena = &mapping->config->arena;
    struct connection *connection = mapping->hosts;
    while (connection && !str_is_nocase(authority, connection->base.authority))
        connection = connection->next;
    if (!connection) {
        const char *problem, *url = arena_printf(arena, "%s://%.*s", secure ? "https" : "http", STR_ARG(authority));
        if (!(connection = connection_new(arena, NULL, url, &problem)))
            return NULL;
        connection->name = connection->base.authority;
        connection->kind = kind;
        connection->next = mapping->hosts;
        mapping->hosts = connection;
    }
    return adopt(mapping, connection);
}

static struct connection *public_connection(struct mapping *mapping, const char *host)
{
    for (const struct public_host *each = public_hosts; each < public_hosts + COUNT_OF(public_hosts); each++)
        if (strcmp(host, each->host) == 0 || strcmp(host, each->ssh_host) == 0)
            return host_connection(mapping, str_of(each->host), true, each->kind);
    return NULL;
}

static struct connection *connection_named(struct mapping *mapping, const char *name)
{
    struct connection *configured = config_connection(mapping->config, name);
    if (configured)
        return configured;
    for (const struct saved_login *login = logins(mapping); login; login = login->next)
        if (strcmp(login->connection->name, name) == 0)
            return adopt(mapping, login->connection);
    return public_connection(mapping, name);
}

/* An entry without a port stands for the host's usual web ports, and for SSH on any. */
static const struct json *hosts_entry(const struct config *config, const struct remote_address *address)
{
    const struct json *found = NULL;
    json_each (entry, config->hosts) {
        if (str_is_nocase(entry->key, address->authority))
            return entry;
        if (address->scheme == REMOTE_SSH && str_is_nocase(entry->key, address->host))
            found = entry;
    }
    return found;
}

static struct match match_known(struct mapping *mapping, const struct remote_address *address)
{
    struct config *config = mapping->config;
    struct match match = {address};
    if (config->default_connection)
        consider(&match, config_connection(config, config->default_connection), STR(""));
    for (struct connection *connection = config->connections; connection; connection = connection->next)
        consider(&match, connection, STR(""));
    if (match.best && !match.tied)
        return match;
    /* A login's SSH host and port can also settle a tie. */
    struct match by_login = {address, .score = match.tied ? match.score : 0};
    for (const struct saved_login *login = logins(mapping); login; login = login->next)
        consider(&by_login, login->connection, login->ssh_host);
    if (!by_login.best)
        return match;
    by_login.best = adopt(mapping, by_login.best);
    return by_login;
}

static struct connection *choose(struct mapping *mapping, struct arena *arena, struct remote *remote,
                                 const char *chosen)
{
    const struct remote_address *address = &remote->address;
    const struct json *entry = hosts_entry(mapping->config, address);
    enum forge_kind kind = forge_kind_named(json_text(entry));
    if (chosen || (entry && (!kind || config_connection(mapping->config, entry->text.data)))) {
        const char *name = chosen ? chosen : entry->text.data;
        remote->problem = arena_printf(arena, "%s names the connection %s, and there is none of that name",
                                       chosen ? "git config forgejo-mcp.connection" : "its entry in \"hosts\"",
                                       quoted(arena, str_of(name)));
        return connection_named(mapping, name);
    }
    struct match match = match_known(mapping, address);
    if (match.tied) {
        remote->problem = arena_printf(
            arena, "several connections are on %s; choose one with `git config forgejo-mcp.connection NAME`",
            address->host);
        return NULL;
    }
    remote->problem =
        arena_printf(arena,
                     "no connection serves %s; run `forgejo-mcp login URL`, configure a connection, or map the "
                     "host in the configuration file, as in \"hosts\":{\"%s\":\"CONNECTION\"}",
                     address->authority, address->authority);
    if (match.best)
        return match.best;
    /* Whatever the remote's URL says, a token goes over plain HTTP only to this machine. */
    if (entry)
        return host_connection(mapping, entry->key, address->scheme != REMOTE_HTTP || !host_is_loopback(address->host),
                               kind);
    return public_connection(mapping, address->scheme == REMOTE_SSH ? address->host : address->authority);
}

static void map_remote(struct mapping *mapping, struct arena *arena, struct remote *remote, const char *chosen)
{
    const struct connection *connection = choose(mapping, arena, remote, chosen);
    if (!connection)
        return;
    struct str path = remote->address.path, rest = path;
    /* Over SSH, an owner may be called the same as the sub-path. */
    if (take_sub_path(&rest, connection) && str_contains(rest, "/"))
        path = rest;
    const char *slash = memrchr(path.data, '/', path.len);
    struct str owner = str_head(path, slash ? (size_t)(slash - path.data) : 0);
    if (!slash || !str_is_word(path, "-_./") || (connection->kind != FORGE_GITLAB && str_contains(owner, "/"))) {
        remote->problem =
            arena_printf(arena, "its path is not of the form owner/repo on the connection \"%s\"", connection->name);
        return;
    }
    remote->connection = connection;
    remote->owner = arena_cstr(arena, owner);
    remote->repo = arena_cstr(arena, str_skip(path, owner.len + 1));
    remote->problem = NULL;
}

void mapping_apply(struct mapping *mapping, struct checkout *checkout)
{
    const char *chosen = checkout_setting(checkout, "forgejo-mcp", NULL, "connection");
    for (struct remote *remote = checkout->remotes; remote; remote = remote->next) {
        bool beside_leader = strcmp(remote->address.host, checkout->remotes->address.host) == 0;
        map_remote(mapping, &checkout->arena, remote, chosen && *chosen && beside_leader ? chosen : NULL);
    }
}
