#include "engine/flavour.h"

#include "engine/fetch.h"

struct detection {
    struct response version, forgejo;
};

static struct next record(struct call *call)
{
    struct detection *detection = STATE_OF(call, struct detection);
    struct forge *forge = call->forge;
    struct str version = json_get_str(detection->version.json, "version");
    if (version.len == 0)
        return call_fail(
            call, "The connection \"%s\" does not lead to Forgejo or Gitea: it states no version. Check the base URL.",
            forge->connection->name);
    if (detection->forgejo.outcome.status || detection->forgejo.outcome.error) {
        const struct outcome *probe = &detection->forgejo.outcome;
        bool is_forgejo = str_contains(version, "+gitea-") || json_get(detection->forgejo.json, "version");
        /* Any refusal but a 404 may come from a proxy, and says nothing about the forge behind it. */
        if (!is_forgejo && probe->status != HTTP_STATUS_NOT_FOUND)
            return call_fail_with(
                call, &(struct outcome){
                          arena_printf(call->arena,
                                       "Whether the connection \"%s\" leads to Forgejo or Gitea cannot be told. %s Let "
                                       "/api/forgejo/v1/version through, or set the connection's \"kind\".",
                                       forge->connection->name, probe->error ? probe->error : "It states no version."),
                          probe->status, probe->retryable, probe->retry_after});
        forge->kind = is_forgejo ? FORGE_FORGEJO : FORGE_GITEA;
    }
    forge_learn_version(forge, version);
    return done();
}

struct next flavour_detect(struct call *call)
{
    if (!forge_is_native(call->forge))
        return done();
    call->etag_cache = NULL;
    struct detection *detection = CALL_STATE(call, struct detection);
    call_fetch(call, &(struct request){ENDPOINT_VERSION}, &detection->version);
    /* Version numbers overlap, and Forgejo's suffix can be missing, but only Forgejo has this route. */
    if (call->forge->kind == FORGE_UNKNOWN)
        call_fetch(call, &(struct request){ENDPOINT_FORGEJO_VERSION, .optional = true}, &detection->forgejo);
    return then(record);
}

bool flavour_is_due(const struct call *call)
{
    return forge_is_native(call->forge) && loop_now() >= call->forge->version_valid_until;
}

void call_learn_flavour(struct call *call)
{
    if (flavour_is_due(call))
        call_spawn(call, flavour_detect, NULL, NULL);
}

bool require_endpoint(struct call *call, enum endpoint_id id)
{
    const char *denial = forge_endpoint_denial(call->arena, call->forge, id);
    if (denial)
        call_fail_with(call, &(struct outcome){denial, .cause = CAUSE_UNSUPPORTED});
    return !denial;
}
