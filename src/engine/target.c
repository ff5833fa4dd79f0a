#include "engine/target.h"

#include "base/suggest.h"
#include "engine/params.h"

const char target_how_to_configure[] =
    "No forge is configured. Log in with `tea login add`, or set FORGEJO_BASE_URL (such as https://codeberg.org) and "
    "FORGEJO_TOKEN or FORGEJO_TOKEN_FILE in this server's environment, or write ~/.config/forgejo-mcp/config.json, "
    "then restart it. `forgejo-mcp doctor` checks the result.";

static struct forge *forge_of(const struct engine *engine, const struct connection *connection)
{
    list_each (link, &engine->forges)
        if (CONTAINER_OF(link, struct forge, link)->connection == connection)
            return CONTAINER_OF(link, struct forge, link);
    return NULL;
}

static void join_forges(void *context)
{
    struct engine *engine = context;
    list_each (link, &engine->forges) {
        struct forge *forge = CONTAINER_OF(link, struct forge, link);
        forge->retired = forge->from_workspace;
    }
    const struct checkout *checkout = engine->workspace->checkout;
    for (const struct remote *remote = checkout ? checkout->remotes : NULL; remote; remote = remote->next) {
        if (!remote->connection)
            continue;
        struct forge *forge = forge_of(engine, remote->connection);
        if (!forge) {
            forge = forge_new(remote->connection);
            forge->from_workspace = true;
            list_append(&engine->forges, &forge->link);
        }
        forge->retired = false;
    }
}

void target_open_workspace(struct engine *engine)
{
    if (engine->config->workspace)
        engine->workspace = workspace_new(engine->config, join_forges, engine);
}

/* The first remote that maps to the connection, or to any for NULL. */
static const struct remote *first_remote(const struct checkout *checkout, const struct connection *connection)
{
    const struct remote *remote = checkout ? checkout->remotes : NULL;
    while (remote && (!remote->connection || (connection && remote->connection != connection)))
        remote = remote->next;
    return remote;
}

const struct checkout *target_checkout(const struct engine *engine, const struct caller *caller)
{
    const struct checkout *checkout = engine->workspace && !caller->forge_token ? engine->workspace->checkout : NULL;
    if (!caller->connections)
        return checkout;
    const struct remote *remote = first_remote(checkout, NULL);
    return remote && words_contain(caller->connections, remote->connection->name) ? checkout : NULL;
}

const struct remote *target_remote(const struct engine *engine, const struct caller *caller)
{
    return first_remote(target_checkout(engine, caller), NULL);
}

/* The first remote of the repository that the arguments name, on the call's forge if that is chosen. */
static const struct remote *remote_named(const struct call *call)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    const char *repo = arg_cstr(call, param_repo.name);
    struct str full_name = str_of(repo && strchr(repo, '/') ? repo : call_repository(call));
    const struct remote *remote = checkout ? checkout->remotes : NULL;
    for (; remote; remote = remote->next)
        if (remote->connection && (!call->forge || call->forge->connection == remote->connection) &&
            str_is_nocase(full_name, arena_printf(call->arena, "%s/%s", remote->owner, remote->repo)))
            break;
    return remote;
}

bool target_is_workspace(const struct call *call)
{
    return remote_named(call) != NULL;
}

struct awaiting {
    struct op op;
    struct workspace_waiter waiter;
};

static void cancel_awaiting(struct op *op)
{
    workspace_cancel_wait(&CONTAINER_OF(op, struct awaiting, op)->waiter);
}

static void on_current(void *op)
{
    op_end(op);
}

struct next target_await(struct call *call, step *successor)
{
    if (!call->engine->workspace)
        return then(successor);
    struct awaiting *awaiting = ARENA_NEW(call->arena, struct awaiting);
    if (!workspace_await(call->engine->workspace, &awaiting->waiter, on_current, &awaiting->op))
        op_begin(call, &awaiting->op, cancel_awaiting);
    return then(successor);
}

static struct forge *forge_named(const struct engine *engine, const struct caller *caller, const char *name)
{
    struct forge *forge = NULL;
    while ((forge = engine_next_forge(engine, caller, forge)) && !str_is(str_of(name), forge->connection->name))
        continue;
    return forge;
}

struct forge *target_default_forge(const struct engine *engine, const struct caller *caller)
{
    const struct remote *remote = target_remote(engine, caller);
    struct forge *forge =
        forge_named(engine, caller, remote ? remote->connection->name : engine->config->default_connection);
    return forge ? forge : engine_next_forge(engine, caller, NULL);
}

/* A sentence on why the checkout supplies no repository, or "". */
static const char *why_no_remote(const struct call *call)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    if (!checkout || first_remote(checkout, NULL))
        return "";
    if (checkout->problem)
        return arena_printf(call->arena, " The checkout cannot be used: %s", checkout->problem);
    return checkout->remotes ? arena_printf(call->arena, " The checkout's remote \"%s\" is not used: %s.",
                                            checkout->remotes->name, checkout->remotes->problem)
                             : " The checkout has no remote on a forge.";
}

static void refuse_connection(struct call *call, const char *name)
{
    struct suggestion suggestion = {.given = str_of(name)};
    struct buf *names = arena_buf(call->arena);
    for (const struct forge *forge = NULL; (forge = engine_next_forge(call->engine, call->caller, forge));) {
        suggest_offer(&suggestion, str_of(forge->connection->name));
        buf_join(names, ", ", str_of(forge->connection->name));
    }
    if (names->len == 0)
        call_fail(call, "%s%s",
                  call->caller->connections ? "None of the connections that the caller may use exists."
                                            : target_how_to_configure,
                  why_no_remote(call));
    else
        call_fail(call, "There is no connection named %s.%s The connections are: %s.",
                  quoted(call->arena, suggestion.given), suggest_sentence(call->arena, &suggestion), buf_cstr(names));
}

/* Falling back on the other connection unasked could act on a namesake of the repository that was meant. */
static void refuse_read_only_default(struct call *call)
{
    const struct forge *other = NULL;
    while ((other = engine_next_forge(call->engine, call->caller, other)) && !forge_is_native(other))
        continue;
    if (other)
        call_fail(call,
                  "%s serves only Forgejo and Gitea, and the default connection here is \"%s\". Give \"connection\", "
                  "such as \"%s\".",
                  call->tool->name, call->forge->connection->name, other->connection->name);
}

static bool choose_forge(struct call *call)
{
    const char *name = arg_cstr(call, param_connection.name);
    const struct remote *remote = name ? NULL : remote_named(call);
    if (remote)
        call->forge = forge_named(call->engine, call->caller, remote->connection->name);
    if (!call->forge)
        call->forge =
            name ? forge_named(call->engine, call->caller, name) : target_default_forge(call->engine, call->caller);
    if (!call->forge)
        refuse_connection(call, name);
    else if (!name && !forge_is_native(call->forge) && !call->tool->any_forge)
        refuse_read_only_default(call);
    else if (call->forge->connection->problem && !call->caller->forge_token)
        call_fail(call, "The connection \"%s\" cannot be used: %s.", call->forge->connection->name,
                  call->forge->connection->problem);
    return !call->outcome.error;
}

static bool set_name(struct call *call, const struct param *param, struct str name)
{
    /* Only GitLab nests its owners. */
    bool nests = param == &param_owner && call->forge->kind == FORGE_GITLAB;
    struct str rest = name;
    do {
        struct str part = nests ? str_cut(&rest, '/') : name;
        const char *expected = check_forge_name(call->arena, &part);
        if (expected) {
            call_fail(call, "The argument \"%s\" must be %s, not %s.", param->name, expected,
                      quoted(call->arena, name));
            return false;
        }
    } while (nests && rest.len > 0);
    json_set(call->args, param->name, json_new_str(call->arena, name));
    return true;
}

static void choose_repository(struct call *call)
{
    struct str owner = arg_str(call, param_owner.name), repo = arg_str(call, param_repo.name);
    const char *slash = repo.len > 0 ? memrchr(repo.data, '/', repo.len) : NULL;
    if (slash) {
        struct str named_owner = str_head(repo, (size_t)(slash - repo.data));
        if (owner.len > 0 && !str_equal_nocase(owner, named_owner)) {
            call_fail(call, "The arguments \"owner\" (%s) and \"repo\" (%s) name different owners; keep one.",
                      quoted(call->arena, owner), quoted(call->arena, repo));
            return;
        }
        owner = named_owner;
        repo = str_skip(repo, owner.len + 1);
    }
    const struct remote *remote = first_remote(target_checkout(call->engine, call->caller), call->forge->connection);
    if (remote && !slash && !call->tool->no_workspace && (owner.len == 0 || str_is_nocase(owner, remote->owner))) {
        owner = str_of(remote->owner);
        repo = repo.len > 0 ? repo : str_of(remote->repo);
    }
    if (owner.len == 0 || repo.len == 0)
        call_fail(call, "%s needs a repository: give \"owner\" and \"repo\", or \"repo\" as owner/name.%s",
                  call->tool->name, why_no_remote(call));
    else if (set_name(call, &param_owner, owner))
        set_name(call, &param_repo, repo);
}

struct next target_choose(struct call *call, step *successor)
{
    enum scope scope = call->tool->scope;
    if ((scope == SCOPE_REPOSITORY || scope == SCOPE_FORGE) && choose_forge(call) && scope == SCOPE_REPOSITORY)
        choose_repository(call);
    return then(successor);
}
