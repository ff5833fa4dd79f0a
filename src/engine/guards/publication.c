#include "engine/guards/publication.h"

#include "engine/fan_out.h"
#include "engine/guards/audience.h"
#include "engine/guards/confirmation.h"
#include "engine/target.h"

enum { MAX_SOURCES_NAMED = 3 };
#define SETTING "\"allowPrivateToPublic\": true (FORGEJO_MCP_ALLOW_PRIVATE_TO_PUBLIC=1)"

static void note(const struct call *call, const char *connection, const char *repository)
{
    struct visit *visit = history_visit(call, connection, repository);
    if (visit->visibility == VISIBILITY_PUBLIC || !history_is_recent(call, visit->read_at)) {
        visit->visibility = VISIBILITY_UNKNOWN;
        visit->private_since = 0;
    }
    visit->read_at = loop_now();
}

void publication_note_read(const struct call *call, const char *repository)
{
    if (repository)
        note(call, (call->forge->parent ? call->forge->parent : call->forge)->connection->name, repository);
}

void publication_note_checkout(const struct call *call)
{
    const struct remote *leading = target_remote(call->engine, call->caller);
    if (!leading)
        note(call, "", "");
    /* The checkout holds the commits of all its remotes. A further one whose connection cannot be used, such as a
     * mirror on GitHub without a login, is passed over: it could never be found public, so every write would be asked.
     */
    for (const struct remote *remote = leading; remote; remote = remote->next)
        if (remote == leading || (remote->connection && !remote->connection->problem))
            note(call, remote->connection->name, arena_printf(call->arena, "%s/%s", remote->owner, remote->repo));
}

/*  look_up_visibilities --> look_up_people (only for a private target that is still in doubt) --> judge */
struct publication {
    struct audience target, *sources;
    size_t source_count;
};

static void clear(struct call *call, const char *repository)
{
    buf_printf(&call->clearance->repositories, "%s\n", repository);
}

static const char *describe_readers(const struct audience *target)
{
    return target->visibility == VISIBILITY_PRIVATE ? "other people may be able to read"
           : target->visibility                     ? "is public"
                                                    : "may be public";
}

static struct next judge(struct call *call)
{
    const struct publication *publication = STATE_OF(call, struct publication);
    const struct audience *target = &publication->target;
    struct history *history = history_of(call);
    struct buf *names = arena_buf(call->arena);
    uint64_t newest = history_is_recent(call, history->overflowed_at);
    size_t count = 0;
    for (size_t i = 0; i < publication->source_count; i++) {
        const struct audience *source = &publication->sources[i];
        struct visit *visit = history_visit(call, source->connection, source->repository);
        visit->visibility = source->visibility;
        if (!audience_is_wider(call, target, source))
            continue;
        visit->private_since = visit->private_since ? visit->private_since : ++history->private_count;
        newest = MAX(newest, visit->private_since);
        if (count++ < MAX_SOURCES_NAMED)
            buf_join(names, ", ", str_of(*source->repository ? source->repository : "the local checkout"));
    }
    if (count > MAX_SOURCES_NAMED)
        buf_printf(names, " and %zu more", count - MAX_SOURCES_NAMED);
    struct visit *visit = history_visit(call, target->connection, target->repository);
    uint64_t *confirmed_for =
        target->visibility == VISIBILITY_PRIVATE ? &visit->confirmed_while_private : &visit->confirmed_while_public;
    const char *concern = arena_printf(
        call->arena, "The assistant has read private content (%s), and would now write to %s, which %s.",
        count > 0 ? buf_cstr(names) : "of many repositories", target->repository, describe_readers(target));
    if (newest > *confirmed_for && !concern_is_confirmed(call, concern, SETTING))
        return done();
    *confirmed_for = MAX(*confirmed_for, newest);
    clear(call, target->repository);
    return done();
}

static void look_up_source_people(struct call *worker, void *context, size_t index)
{
    const struct publication *publication = context;
    if (audience_is_wider(worker, &publication->target, &publication->sources[index]))
        call_read_source_people(worker, &publication->sources[index]);
}

static struct next look_up_people(struct call *call)
{
    struct publication *publication = STATE_OF(call, struct publication);
    bool is_in_doubt = false;
    for (size_t i = 0; i < publication->source_count; i++)
        is_in_doubt |= audience_is_wider(call, &publication->target, &publication->sources[i]);
    if (is_in_doubt && publication->target.visibility == VISIBILITY_PRIVATE) {
        call_read_target_people(call, &publication->target);
        call_fan_out(call, publication->source_count, FAN_OUT_WIDTH, look_up_source_people, publication);
    }
    return then(judge);
}

static void look_up_visibility(struct call *call, void *audiences, size_t index)
{
    struct audience *audience = (struct audience *)audiences + index;
    if (audience->visibility == VISIBILITY_UNKNOWN)
        call_look_up(call, audience_read_visibility, audience, audience->connection, audience->repository);
}

static struct next look_up_visibilities(struct call *call)
{
    struct publication *publication = STATE_OF(call, struct publication);
    look_up_visibility(call, &publication->target, 0);
    call_fan_out(call, publication->source_count, FAN_OUT_WIDTH, look_up_visibility, publication->sources);
    return then(look_up_people);
}

/* Whether the caller has read something there that may be private, and that is not the target itself. */
static bool is_source(const struct call *call, const struct visit *visit, const char *target)
{
    bool is_target = strcmp(visit->connection, call->forge->connection->name) == 0 &&
                     str_is_nocase(str_of(visit->repository), target);
    return history_is_recent(call, visit->read_at) && visit->visibility != VISIBILITY_PUBLIC && !is_target;
}

static bool has_sources(const struct call *call, const char *target)
{
    if (call->engine->config->allow_private_to_public)
        return false;
    const struct history *history = history_of(call);
    list_each (link, &history->visits)
        if (is_source(call, CONTAINER_OF(link, struct visit, link), target))
            return true;
    return history_is_recent(call, history->overflowed_at);
}

void call_guard_publication(struct call *call, const char *repository)
{
    if (!has_sources(call, repository)) {
        clear(call, repository);
        return;
    }
    const struct history *history = history_of(call);
    /* A call that makes its repository public is judged by what it will be. */
    struct publication *publication =
        ARENA_MAKE(call->arena, struct publication,
                   {call->forge->connection->name, repository,
                    arg_is(call, "private", "false") ? VISIBILITY_PUBLIC : VISIBILITY_UNKNOWN},
                   ARENA_ARRAY(call->arena, struct audience, history->visit_count + 1));
    list_each (link, &history->visits) {
        const struct visit *visit = CONTAINER_OF(link, struct visit, link);
        if (is_source(call, visit, repository))
            publication->sources[publication->source_count++] =
                (struct audience){arena_cstr(call->arena, str_of(visit->connection)),
                                  arena_cstr(call->arena, str_of(visit->repository)), visit->visibility};
    }
    call_spawn(call, look_up_visibilities, publication, NULL);
}

/* A fork is private if its parent is, but its readers are those of its new owner. Forgejo and Gitea make it public when
 * only the visibility "limited" of the parent's owner kept visitors out. */
static struct next judge_fork(struct call *call)
{
    const struct audience *parent = STATE_OF(call, struct audience);
    if (parent->to_caller.outcome.error)
        return call_fail_with(call, &parent->to_caller.outcome);
    const char *organization = arg_cstr(call, "organization");
    if (parent->visibility == VISIBILITY_PRIVATE && organization &&
        !str_is_nocase(arg_str(call, "owner"), organization))
        concern_is_confirmed(call,
                             arena_printf(call->arena,
                                          "A fork would copy %s, which is private, to the organisation %s, where other "
                                          "people may be able to read it.",
                                          parent->repository, organization),
                             SETTING);
    if (parent->visibility == VISIBILITY_SIGNED_IN && parent->to_visitor.outcome.status != HTTP_STATUS_FORBIDDEN)
        concern_is_confirmed(call,
                             arena_printf(call->arena,
                                          "Only people who are signed in can read %s, and a fork of it may be public.",
                                          parent->repository),
                             SETTING);
    return done();
}

static struct next look_up_parent(struct call *call)
{
    call_spawn(call, audience_read_visibility, STATE_OF(call, struct audience), NULL);
    return then(judge_fork);
}

void call_guard_write(struct call *call)
{
    if (call->tool->scope == SCOPE_REPOSITORY)
        call_guard_publication(call, call_repository(call));
    else if (arg_is(call, "private", "false"))
        call_guard_publication(call, arg_cstr(call, "name"));
    if (call->tool->endpoint == ENDPOINT_CREATE_FORK && !call->engine->config->allow_private_to_public)
        call_spawn(call, look_up_parent, ARENA_MAKE(call->arena, struct audience, .repository = call_repository(call)),
                   NULL);
}

const char *publication_denial(const struct call *call, const char *repository)
{
    if (lines_contain(buf_str(&call->clearance->repositories), str_of(repository)))
        return NULL;
    return has_sources(call, repository)
               ? arena_printf(call->arena,
                              "Nothing was written to %s: the caller has read other repositories, which may be "
                              "private. Use a tool that names this one as \"repo\".",
                              repository)
               : NULL;
}
