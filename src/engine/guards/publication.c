#include "engine/guards/publication.h"

#include "engine/fan_out.h"
#include "engine/fetch.h"
#include "engine/guards/confirmation.h"
#include "engine/guards/history.h"
#include "engine/target.h"

enum { MAX_SOURCES_NAMED = 3 };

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

struct lookup {
    const char *connection, *repository;
    enum visibility visibility;
    struct response to_caller, to_visitor;
};

struct publication {
    struct lookup target, *sources;
    size_t source_count;
};

static struct next read_visibility(struct call *call)
{
    struct lookup *lookup = STATE_OF(call, struct lookup);
    /* A token for issues alone may not read the repository. What a visitor cannot find is private. */
    const struct response *response =
        lookup->to_caller.outcome.cause == CAUSE_MISSING_SCOPE ? &lookup->to_visitor : &lookup->to_caller;
    const struct json *repository = response->json;
    bool is_private = !repository || json_get(repository, "private") || json_get(repository, "internal");
    /* A server that is closed to visitors still calls its repositories public. */
    bool is_limited = str_is(json_get_str(repository, "owner_visibility"), "limited") ||
                      lookup->to_visitor.outcome.status == HTTP_STATUS_FORBIDDEN;
    if (!response->outcome.error)
        lookup->visibility = is_private ? VISIBILITY_PRIVATE : is_limited ? VISIBILITY_SIGNED_IN : VISIBILITY_PUBLIC;
    return done();
}

static struct next ask_for_repository(struct call *call)
{
    struct lookup *lookup = STATE_OF(call, struct lookup);
    struct request request = {ENDPOINT_REPOSITORY, .optional = true};
    call_fetch(call, &request, &lookup->to_caller);
    request.anonymous = true;
    request.tolerate = HTTP_STATUS_NOT_FOUND;
    if (forge_is_native(call->forge))
        call_fetch(call, &request, &lookup->to_visitor);
    return then(read_visibility);
}

static void look_up(struct call *call, void *lookups, size_t index)
{
    struct lookup *lookup = (struct lookup *)lookups + index;
    if (lookup->visibility == VISIBILITY_UNKNOWN && *lookup->repository)
        call_look_up(call, ask_for_repository, lookup, lookup->connection, lookup->repository);
}

static void clear(struct call *call, const char *repository)
{
    buf_printf(&call->clearance->repositories, "%s\n", repository);
}

/* What could not be looked up counts as private where it was read, and as public where it is written. */
static struct next judge(struct call *call)
{
    const struct publication *publication = STATE_OF(call, struct publication);
    const struct lookup *target = &publication->target;
    enum visibility audience = MAX(target->visibility, VISIBILITY_PUBLIC);
    struct history *history = history_of(call);
    struct buf *names = arena_buf(call->arena);
    uint64_t newest = history_is_recent(call, history->overflowed_at) && audience < VISIBILITY_PRIVATE;
    size_t count = 0;
    for (const struct lookup *source = publication->sources; source < publication->sources + publication->source_count;
         source++) {
        struct visit *visit = history_visit(call, source->connection, source->repository);
        visit->visibility = source->visibility;
        if ((visit->visibility ? visit->visibility : VISIBILITY_PRIVATE) <= audience)
            continue;
        visit->private_since = visit->private_since ? visit->private_since : ++history->private_count;
        newest = MAX(newest, visit->private_since);
        if (count++ < MAX_SOURCES_NAMED)
            buf_join(names, ", ", str_of(*source->repository ? source->repository : "the local checkout"));
    }
    if (count > MAX_SOURCES_NAMED)
        buf_printf(names, " and %zu more", count - MAX_SOURCES_NAMED);
    struct visit *visit = history_visit(call, target->connection, target->repository);
    const char *concern = arena_printf(
        call->arena, "The assistant has read private content (%s), and would now write to %s, which %s public.",
        count > 0 ? buf_cstr(names) : "of many repositories", target->repository, target->visibility ? "is" : "may be");
    if (newest > visit->confirmed_for &&
        !concern_is_confirmed(call, concern, "\"allowPrivateToPublic\": true (FORGEJO_MCP_ALLOW_PRIVATE_TO_PUBLIC=1)"))
        return done();
    visit->confirmed_for = MAX(visit->confirmed_for, newest);
    clear(call, target->repository);
    return done();
}

static struct next look_up_all(struct call *call)
{
    struct publication *publication = STATE_OF(call, struct publication);
    look_up(call, &publication->target, 0);
    call_fan_out(call, publication->source_count, FAN_OUT_WIDTH, look_up, publication->sources);
    return then(judge);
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
                   ARENA_ARRAY(call->arena, struct lookup, history->visit_count + 1));
    list_each (link, &history->visits) {
        const struct visit *visit = CONTAINER_OF(link, struct visit, link);
        if (is_source(call, visit, repository))
            publication->sources[publication->source_count++] =
                (struct lookup){arena_cstr(call->arena, str_of(visit->connection)),
                                arena_cstr(call->arena, str_of(visit->repository)), visit->visibility};
    }
    call_spawn(call, look_up_all, publication, NULL);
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
