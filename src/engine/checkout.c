#include "engine/checkout.h"

#include "engine/move.h"
#include "engine/params.h"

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
        forge->remotes.len = 0;
    }
    const struct checkout *checkout = engine->workspace->checkout;
    for (const struct remote *remote = checkout ? checkout->remotes : NULL; remote; remote = remote->next) {
        if (!remote->connection)
            continue;
        struct forge *forge = forge_of(engine, remote->connection);
        if (!forge) {
            forge = forge_new(engine->config, remote->connection);
            forge->from_workspace = true;
            list_append(&engine->forges, &forge->link);
        }
        forge->retired = false;
        buf_printf(&forge->remotes, "%s/%s\n", remote->owner, remote->repo);
    }
}

void target_open_workspace(struct engine *engine)
{
    if (engine->config->workspace)
        engine->workspace = workspace_new(engine->config, join_forges, engine);
}

const struct checkout *target_checkout(const struct engine *engine, const struct caller *caller)
{
    const struct checkout *checkout = engine->workspace && !caller->forge_token ? engine->workspace->checkout : NULL;
    if (!caller->connections)
        return checkout;
    const struct remote *remote = checkout_first_remote(checkout, NULL);
    return remote && words_contain(caller->connections, remote->connection->name) ? checkout : NULL;
}

const struct remote *target_remote(const struct engine *engine, const struct caller *caller)
{
    return checkout_first_remote(target_checkout(engine, caller), NULL);
}

const struct remote *target_remote_named(const struct call *call)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    const char *repo = arg_cstr(call, param_repo.name);
    struct str full_name = str_of(repo && strchr(repo, '/') ? repo : call_repository(call));
    const char *former_name = call->move->to && str_is(full_name, call->move->to) ? call->move->from : NULL;
    for (const struct remote *remote = checkout ? checkout->remotes : NULL; remote; remote = remote->next) {
        if (!remote->connection || (call->forge && call->forge->connection != remote->connection))
            continue;
        const char *name = arena_printf(call->arena, "%s/%s", remote->owner, remote->repo);
        if (str_is_nocase(full_name, name) || str_is_nocase(str_of(former_name), name))
            return remote;
    }
    return NULL;
}

struct awaiting {
    struct op op;
    struct deferred waiter;
};

static void cancel_awaiting(struct op *op)
{
    deferred_cancel(&CONTAINER_OF(op, struct awaiting, op)->waiter);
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
