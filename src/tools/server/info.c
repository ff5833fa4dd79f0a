#include "base/json_write.h"
#include "base/version.h"
#include "engine/flavour.h"
#include "engine/login.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/target.h"
#include "tools/catalog.h"

/* A forge that hangs must not hide the state of the others for long. */
enum { PATIENCE_MS = 10000 };

struct inquiry {
    struct inquiry *next;
    struct forge *forge;
    struct outcome outcome;
    struct response user;
};

struct survey {
    struct inquiry *first;
};

static struct next ask_forge(struct call *call)
{
    struct inquiry *inquiry = STATE_OF(call, struct inquiry);
    if (call->forge->connection->problem && !call->caller->forge_token)
        return call_fail(call, "The connection cannot be used: %s.", call->forge->connection->problem);
    call_spawn(call, flavour_detect, NULL, NULL);
    if (policy_token(call) || login_applies(call))
        call_fetch(call, &(struct request){ENDPOINT_SELF, .optional = true}, &inquiry->user);
    return done();
}

static void add_connection(struct call *call, struct buf *out, const struct inquiry *inquiry)
{
    const struct forge *forge = inquiry->forge;
    const struct connection *connection = forge->connection;
    const struct outcome *user = &inquiry->user.outcome;
    json_open(out, '{');
    json_put_cstr(out, "name", connection->name);
    json_put_cstr(out, "url", url_text(call->arena, &connection->base));
    json_put_flag(out, "default", forge == target_default_forge(call->engine, call->caller));
    json_put_cstr(out, "tier", tier_names[policy_tier(call->engine, call->caller, forge)]);
    if (forge_is_confined(forge))
        json_put_words(out, "repositories", connection->repositories ? connection->repositories : forge->everywhere);
    if (!inquiry->outcome.error) {
        json_put_cstr(out, "flavour", forge_flavour_name(forge));
        json_put_cstr(out, "version", forge->version_text);
        json_put_cstr(out, "user", json_get_cstr(inquiry->user.json, "login"));
        json_put_flag(out, "anonymous", !user->status && !user->error);
    }
    /* A token may well lack the scope for reading its own user. */
    const char *error = inquiry->outcome.error                  ? inquiry->outcome.error
                        : user->status == HTTP_STATUS_FORBIDDEN ? NULL
                                                                : user->error;
    json_put_cstr(out, "error", error);
    json_close(out, '}');
}

static void add_workspace(struct call *call, struct buf *out, const struct checkout *checkout)
{
    json_open_at(out, "workspace", '{');
    json_put_cstr(out, "root", checkout->root);
    json_put_cstr(out, "error", checkout->problem);
    json_open_at(out, "remotes", '[');
    for (const struct remote *remote = checkout->remotes; remote; remote = remote->next) {
        json_open(out, '{');
        json_put_cstr(out, "name", remote->name);
        json_put_cstr(out, "host", remote->address.authority);
        if (remote->connection) {
            json_put_cstr(out, "connection", remote->connection->name);
            json_put_cstr(out, "repo", arena_printf(call->arena, "%s/%s", remote->owner, remote->repo));
        }
        json_put_flag(out, "default", remote == target_remote(call->engine, call->caller));
        json_put_cstr(out, "error", remote->problem);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

static struct next report(struct call *call)
{
    const struct inquiry *first = STATE_OF(call, struct survey)->first;
    struct buf *out = reply_open(call);
    json_put_cstr(out, "server", PROGRAM_NAME " " PROGRAM_VERSION);
    json_open_at(out, "connections", '[');
    for (const struct inquiry *inquiry = first; inquiry; inquiry = inquiry->next)
        add_connection(call, out, inquiry);
    json_close(out, ']');
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    if (checkout)
        add_workspace(call, out, checkout);
    if (!first)
        json_put_cstr(out, "note", target_how_to_configure);
    return reply_close(call);
}

static struct next ask_all(struct call *call)
{
    struct inquiry **slot = &CALL_STATE(call, struct survey)->first;
    for (struct forge *forge = NULL; (forge = engine_next_forge(call->engine, call->caller, forge));
         slot = &(*slot)->next) {
        *slot = ARENA_NEW(call->arena, struct inquiry);
        (*slot)->forge = forge;
        struct call *child = call_spawn(call, ask_forge, *slot, &(*slot)->outcome);
        child->forge = forge;
        call_give_up_after(child, PATIENCE_MS);
    }

    return then(report);
}

static const struct tool tools[] = {
    {
        .name = "get_server_info",
        .summary = "Show each connection (URL, version, user, tier, or why it fails) and the local checkout.",
        .keywords = "connection version whoami instance forge",
        .scope = SCOPE_SERVER,
        .listed = true,
        .start = ask_all,
    },
};

const struct tool_group tools_server_info = TOOL_GROUP(TOOLSET_ALWAYS, tools);
