/* Any reader with a token may list those who can be assigned. They are the writers, and the members of teams that may
 * only read pull requests. The forge shows who is in every team only to an organisation's owners, so for other callers
 * those members stay among the writers.
 *
 *   read_assignees --> read_members --> read_permissions --> find_readers --> keep_writers
 *                           |                 |                                   ^
 *                           |                 +---- the teams are not shown ------+
 *                           +---- no team is read-only, or they were just read ---+ */
#include "engine/guards/writers.h"

#include "engine/fan_out.h"
#include "engine/fetch.h"
#include "engine/listing.h"
#include "engine/policy.h"
#include "engine/target.h"

/* For this long a person who was seen to be a writer is taken to be one still, and teams to have the same members. */
#define WRITERS_MS ((uint64_t)60 * 1000)

struct writers {
    bool is_strict, reads_teams;
    bool is_incomplete; /* a request failed that may work next time */
    struct response assignees, teams;
    struct rows *members; /* by team; read only for those that can write */
    struct rows collaborators;
    struct collaborator {
        const char *login;
        struct response permission;
    } * permissions;
};

static struct visit *visit_of(const struct call *call)
{
    return history_visit(call, call->forge->connection->name, call_repository(call));
}

/* `logins` has each one between line breaks. */
static bool has_login(const struct buf *logins, struct str login)
{
    struct str text = buf_str(logins);
    for (const char *at = text.data;
         login.len > 0 && (at = memmem(at, text.len - (size_t)(at - text.data), login.data, login.len)); at++)
        if (at[-1] == '\n' && at[login.len] == '\n')
            return true;
    return false;
}

static void add_login(struct buf *logins, struct str login)
{
    buf_printf(logins, "%s%.*s\n", logins->len > 0 ? "" : "\n", STR_ARG(login));
}

bool is_writer(const struct visit *visit, struct str user)
{
    struct str repository = str_of(visit->repository);
    return str_equal_nocase(str_cut(&repository, '/'), user) || has_login(&visit->writers, user);
}

static bool allows_writing(const struct json *permission)
{
    return words_find(WORDS("write", "admin", "owner"), json_text(permission)) >= 0;
}

/* A team's "permission" is the least that it has in any unit, or "none". */
static bool team_can_write(const struct json *team)
{
    json_each (unit, json_get(team, "units_map"))
        if (allows_writing(unit))
            return true;
    return allows_writing(json_get(team, "permission"));
}

static struct next keep_writers(struct call *call)
{
    const struct writers *writers = STATE_OF(call, struct writers);
    const struct json *assignees = writers->is_incomplete ? NULL : writers->assignees.json;
    struct visit *visit = visit_of(call);
    visit->has_other_authors = true;
    visit->writers_valid_until = loop_now() + WRITERS_MS;
    if (writers->reads_teams && assignees)
        visit->teams_valid_until = visit->writers_valid_until;
    visit->writers.len = 0;
    buf_add_cstr(&visit->writers, assignees ? "\n" : "");
    json_each (user, assignees)
        if (!has_login(&visit->team_readers, json_get_str(user, "login")))
            add_login(&visit->writers, json_get_str(user, "login"));
    return done();
}

/* Ends with these as the people who can be assigned although they cannot write. */
static struct next keep_readers(struct call *call, struct str readers)
{
    struct buf *kept = &visit_of(call)->team_readers;
    kept->len = 0;
    buf_add(kept, readers);
    return then(keep_writers);
}

static struct next find_readers(struct call *call)
{
    struct writers *writers = STATE_OF(call, struct writers);
    struct buf *proven = arena_buf(call->arena), *readers = arena_buf(call->arena);
    for (size_t i = 0; i < writers->teams.json->count; i++)
        json_each (member, writers->members[i].json)
            add_login(proven, json_get_str(member, "login"));
    for (size_t i = 0; i < writers->collaborators.json->count; i++) {
        const struct collaborator *collaborator = &writers->permissions[i];
        const struct response *response = &collaborator->permission;
        writers->is_incomplete |= response->outcome.retryable;
        if (!response->json || allows_writing(json_get(response->json, "permission")))
            add_login(proven, str_of(collaborator->login));
    }
    json_each (user, writers->assignees.json)
        if (!has_login(proven, json_get_str(user, "login")))
            add_login(readers, json_get_str(user, "login"));
    return keep_readers(call, buf_str(readers));
}

static void read_permission(struct call *worker, void *collaborators, size_t index)
{
    struct collaborator *collaborator = (struct collaborator *)collaborators + index;
    call_fetch(worker,
               &(struct request){ENDPOINT_PERMISSION, VARS({"username", collaborator->login}), .optional = true},
               &collaborator->permission);
}

static struct next read_permissions(struct call *call)
{
    struct writers *writers = STATE_OF(call, struct writers);
    bool is_shown = writers->collaborators.json;
    writers->is_incomplete |= writers->collaborators.outcome.retryable;
    for (size_t i = 0; i < writers->teams.json->count; i++) {
        is_shown &= !writers->members[i].outcome.error;
        writers->is_incomplete |= writers->members[i].outcome.retryable;
    }
    if (!is_shown)
        return keep_readers(call, STR(""));
    size_t count = 0;
    writers->permissions = ARENA_ARRAY(call->arena, struct collaborator, writers->collaborators.json->count + 1);
    json_each (user, writers->collaborators.json)
        writers->permissions[count++].login = json_get_str(user, "login").data;
    call_fan_out(call, count, FAN_OUT_WIDTH, read_permission, writers->permissions);
    return then(find_readers);
}

static struct next read_members(struct call *call)
{
    struct writers *writers = STATE_OF(call, struct writers);
    if (!writers->reads_teams)
        return then(keep_writers);
    /* The forge answers 405 for a repository that belongs to a person. */
    visit_of(call)->has_no_teams = writers->teams.outcome.status == HTTP_STATUS_METHOD_NOT_ALLOWED;
    writers->is_incomplete = writers->teams.outcome.retryable;
    bool has_readers = false;
    json_each (team, writers->teams.json)
        has_readers |= !team_can_write(team);
    if (!has_readers)
        return keep_readers(call, STR(""));
    struct rows *members = writers->members = ARENA_ARRAY(call->arena, struct rows, writers->teams.json->count);
    json_each (team, writers->teams.json) {
        if (team_can_write(team))
            call_list(call,
                      &(struct listing){
                          {ENDPOINT_TEAM_MEMBERS, VARS({"id", json_get_str(team, "id").data}), .optional = true}},
                      members);
        members++;
    }
    call_list(call, &(struct listing){{ENDPOINT_COLLABORATORS, .optional = true}}, &writers->collaborators);
    return then(read_permissions);
}

static struct next read_assignees(struct call *call)
{
    struct writers *writers = STATE_OF(call, struct writers);
    if (!policy_token(call) || !forge_endpoint(call->forge, ENDPOINT_ASSIGNEES))
        return then(keep_writers);
    call_fetch(call, &(struct request){ENDPOINT_ASSIGNEES, .optional = true, .tolerate = HTTP_STATUS_NOT_FOUND},
               &writers->assignees);
    const struct visit *visit = visit_of(call);
    writers->reads_teams = !visit->has_no_teams && (writers->is_strict || loop_now() >= visit->teams_valid_until);
    if (writers->reads_teams)
        call_fetch(
            call,
            &(struct request){ENDPOINT_REPOSITORY_TEAMS, .optional = true, .tolerate = HTTP_STATUS_METHOD_NOT_ALLOWED},
            &writers->teams);
    return then(read_members);
}

void call_read_writers(struct call *call, const char *connection, const char *repository, bool is_strict)
{
    call_look_up(call, read_assignees, ARENA_MAKE(call->arena, struct writers, is_strict), connection, repository);
}
