#include "base/json_write.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "tools/catalog.h"
#include "tools/params.h"
#include "tools/users.h"

static const struct view view_user =
    VIEW({"login", FIELD_ID}, {"full_name", FIELD_BRIEF}, {"id"}, {"email"}, {"description"}, {"location"}, {"website"},
         {"is_admin"}, {"visibility"}, {"followers_count"}, {"created", FIELD_TIME}, {"html_url"});
static const struct view view_organization =
    VIEW({"name", FIELD_ID}, {"full_name", FIELD_BRIEF}, {"description", FIELD_BRIEF}, {"id"}, {"email"}, {"location"},
         {"website"}, {"visibility"});
static const struct view view_notification =
    VIEW({"id", FIELD_ID}, {"repository.full_name", FIELD_ID}, {"subject.type", FIELD_BRIEF, "type"},
         {"subject.title", FIELD_BRIEF, "title"}, {"subject.state", FIELD_BRIEF, "state"},
         {"subject.html_url", FIELD_BRIEF, "html_url"}, {"unread", FIELD_BRIEF}, {"pinned", FIELD_BRIEF},
         {"updated_at", FIELD_BRIEF});

static struct next get_user(struct call *call)
{
    struct request request = rest_request(call);
    if (!arg(call, "username"))
        request.route.path = "/user";
    return rest_send(call, &request);
}

struct marking {
    struct answer thread;
    struct rows unread;
    const struct json *next_thread;
};

static struct next answer_marked(struct call *call)
{
    json_put_bool(reply_open(call), "ok", true);
    return reply_close(call);
}

static struct next mark_next_thread(struct call *call)
{
    struct marking *marking = call->state;
    const struct json *thread = marking->next_thread;
    if (!thread)
        return then(answer_marked);
    marking->next_thread = thread->next;
    if (forge_allows(call->forge, json_get_cstr(thread, "repository")))
        call_fetch(call, &(struct request){call->tool->route, VARS({"id", json_get_cstr(thread, "id")})}, NULL);
    return then(mark_next_thread);
}

static struct next mark_unread_threads(struct call *call)
{
    struct marking *marking = call->state;
    marking->next_thread = rows_json(call, &marking->unread)->first;
    return then(mark_next_thread);
}

static struct next mark_if_allowed(struct call *call)
{
    const struct marking *marking = call->state;
    if (forge_allows(call->forge, json_get_cstr(marking->thread.json, "repository")))
        return rest_run(call);
    return call_fail(call, "mark_notifications_read was refused: that notification is from outside the repositories "
                           "that the connection allows. Nothing was done.");
}

static struct next mark_read(struct call *call)
{
    if ((arg(call, "id") != NULL) == arg_bool(call, "all"))
        return call_fail(call, "mark_notifications_read needs either \"id\" or \"all\": true.");
    if (!call->forge->connection->repositories)
        return arg(call, "id") ? rest_run(call) : rest_send(call, &(struct request){{HTTP_PUT, "/notifications"}});
    struct marking *marking = CALL_STATE(call, struct marking);
    if (arg(call, "id")) {
        call_fetch(call, &(struct request){{HTTP_GET, "/notifications/threads/{id}"}, .view = &view_notification},
                   &marking->thread);
        return then(mark_if_allowed);
    }
    call_list(call,
              &(struct listing){{{HTTP_GET, "/notifications?status-types=unread"},
                                 .view = &view_notification,
                                 .fields = view_fields_with(&view_notification, FIELD_ID)}},
              &marking->unread);
    return then(mark_unread_threads);
}

static const struct param param_username = {"username", .description = "Default: yourself", .check = check_user_name,
                                            .prepare = prepare_me};
static const struct param param_org = {"org", .check = check_user_name};
static const struct param param_with_read = {"all", PARAM_BOOLEAN, "Include those already read"};
static const struct param param_every = {"all", PARAM_BOOLEAN, "Every unread one", .place = PLACE_LOCAL};

static const struct tool tools[] = {
    {
        .name = "get_user",
        .summary = "Read a user's profile, or find out who you are on the forge.",
        .scope = SCOPE_FORGE,
        .optional = PARAMS(&param_username),
        .route = {HTTP_GET, "/users/{username}"},
        .view = &view_user,
        .start = get_user,
    },
    {
        .name = "search_users",
        .summary = "Find users by login or full name.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_query),
        .route = {HTTP_GET, "/users/search", {.rows_key = "data"}},
        .reply = REPLY_PAGED,
        .view = &view_user,
    },
    {
        .name = "list_orgs",
        .summary = "List the organisations that you belong to.",
        .scope = SCOPE_FORGE,
        .route = {HTTP_GET, "/user/orgs"},
        .reply = REPLY_PAGED,
        .view = &view_organization,
    },
    {
        .name = "get_org",
        .summary = "Read an organisation's profile.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .route = {HTTP_GET, "/orgs/{org}"},
        .view = &view_organization,
    },
    {
        .name = "list_org_members",
        .summary = "List an organisation's members; only the public ones unless you are a member.",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .route = {HTTP_GET, "/orgs/{org}/members"},
        .reply = REPLY_PAGED,
        .view = &view_user,
    },
    {
        .name = "list_notifications",
        .summary = "List your unread notifications, across repositories.",
        .scope = SCOPE_FORGE,
        .optional = PARAMS(&param_with_read, &param_since),
        .route = {HTTP_GET, "/notifications"},
        .reply = REPLY_PAGED,
        .view = &view_notification,
        .repository_field = "repository",
    },
    {
        .name = "mark_notifications_read",
        .summary = "Mark one notification as read, or all of them.",
        .effect = EFFECT_WRITE,
        .scope = SCOPE_FORGE,
        .idempotent = true,
        .optional = PARAMS(&param_id, &param_every),
        .route = {HTTP_PATCH, "/notifications/threads/{id}"},
        .start = mark_read,
    },
};

const struct tool_group tools_people = TOOL_GROUP("people", tools);
