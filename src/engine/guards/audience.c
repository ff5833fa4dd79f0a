#include "engine/guards/audience.h"

#include "config/sources.h"
#include "engine/target.h"

static struct next take_visibility(struct call *call)
{
    struct audience *audience = STATE_OF(call, struct audience);
    /* A token for issues alone may not read the repository. What a visitor cannot find is private. */
    const struct response *response =
        audience->to_caller.outcome.cause == CAUSE_MISSING_SCOPE ? &audience->to_visitor : &audience->to_caller;
    const struct json *repository = response->json;
    bool is_private = !repository || json_get(repository, "private") || json_get(repository, "internal");
    /* A server that is closed to visitors still calls its repositories public. */
    bool is_limited = str_is(json_get_str(repository, "owner_visibility"), "limited") ||
                      audience->to_visitor.outcome.status == HTTP_STATUS_FORBIDDEN;
    if (!response->outcome.error)
        audience->visibility = is_private ? VISIBILITY_PRIVATE : is_limited ? VISIBILITY_SIGNED_IN : VISIBILITY_PUBLIC;
    return done();
}

struct next audience_read_visibility(struct call *call)
{
    struct audience *audience = STATE_OF(call, struct audience);
    struct request request = {ENDPOINT_REPOSITORY, .optional = true};
    call_fetch(call, &request, &audience->to_caller);
    request.anonymous = true;
    request.tolerate = HTTP_STATUS_NOT_FOUND;
    if (forge_is_native(call->forge))
        call_fetch(call, &request, &audience->to_visitor);
    return then(take_visibility);
}

static struct next read_source_people(struct call *call)
{
    struct audience *source = STATE_OF(call, struct audience);
    call_list(call, &(struct listing){{ENDPOINT_READERS, .optional = true}}, &source->people);
    if (!source->to_caller.json)
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY, .optional = true}, &source->to_caller);
    return done();
}

static struct next read_target_people(struct call *call)
{
    struct audience *target = STATE_OF(call, struct audience);
    call_list(call, &(struct listing){{ENDPOINT_COLLABORATORS, .optional = true}}, &target->people);
    call_fetch(call, &(struct request){ENDPOINT_SELF, .optional = true}, &target->self);
    return done();
}

void call_read_source_people(struct call *call, struct audience *source)
{
    call_look_up(call, read_source_people, source, source->connection, source->repository);
}

void call_read_target_people(struct call *call, struct audience *target)
{
    call_look_up(call, read_target_people, target, target->connection, target->repository);
}

/* NULL for a checkout that belongs to no known repository, and for a connection that a reload has taken away. */
static const struct forge *forge_of(const struct call *call, const struct audience *audience)
{
    return target_forge_named(call->engine, call->caller, audience->connection);
}

static bool is_remote_of_checkout(const struct call *call, const struct audience *audience)
{
    const struct forge *forge = forge_of(call, audience);
    return forge && lines_contain(buf_str(&forge->remotes), str_of(audience->repository));
}

/* A repository that was transferred still answers under its old name, so the forge's word counts. */
static struct str owner_of(const struct audience *audience)
{
    const char *present_name = json_get_cstr(audience->to_caller.json, "full_name");
    return repository_owner(str_of(present_name ? present_name : audience->repository));
}

static bool is_caller_or_among(const struct audience *target, const struct json *readers, struct str login)
{
    json_each (reader, readers)
        if (str_equal_nocase(json_get_str(reader, "login"), login))
            return true;
    return target->self.json && str_equal_nocase(json_get_str(target->self.json, "login"), login);
}

/* A person's private repository is read by its owner and its collaborators. An organisation's name is on no list of
 * readers, so its repositories never pass: the forge does not show an outsider who is in its teams. */
static bool is_read_only_by(const struct audience *target, const struct json *readers)
{
    json_each (collaborator, target->people.json)
        if (!is_caller_or_among(target, readers, json_get_str(collaborator, "login")))
            return false;
    return target->people.json && is_caller_or_among(target, readers, owner_of(target));
}

bool audience_is_wider(const struct call *call, const struct audience *target, const struct audience *source)
{
    enum visibility from = source->visibility ? source->visibility : VISIBILITY_PRIVATE;
    enum visibility to = target->visibility ? target->visibility : VISIBILITY_PUBLIC;
    if (from == VISIBILITY_PUBLIC || to < from)
        return from != VISIBILITY_PUBLIC;
    /* Whoever set up the checkout's remotes means its commits to go between them. */
    if (is_remote_of_checkout(call, source) && is_remote_of_checkout(call, target))
        return false;
    const struct forge *here = forge_of(call, target), *there = forge_of(call, source);
    if (!here || !there || !connection_same_server(here->connection, there->connection))
        return to != VISIBILITY_PRIVATE || !is_read_only_by(target, NULL);
    /* Work across one owner's repositories is ordinary, and so is sending a fork's work to its parent. */
    bool is_same_owner = str_equal_nocase(owner_of(source), owner_of(target));
    bool is_parent = str_is_nocase(json_get_str(source->to_caller.json, "parent"), target->repository);
    return from == VISIBILITY_PRIVATE && !is_same_owner && !is_parent && !is_read_only_by(target, source->people.json);
}
