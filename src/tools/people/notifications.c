#include "base/json_write.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "tools/catalog.h"

static const struct view view_notification =
    VIEW({"id", FIELD_ID}, {"repository.full_name", FIELD_ID}, {"subject.type", FIELD_BRIEF, "type"},
         {"subject.title", FIELD_BRIEF, "title"}, {"subject.state", FIELD_BRIEF, "state"},
         {"subject.html_url", FIELD_BRIEF, "html_url"}, {"unread", FIELD_BRIEF}, {"pinned", FIELD_BRIEF},
         {"updated_at", FIELD_BRIEF});

struct marking {
    struct response thread;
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

static const struct param param_with_read = {"all", PARAM_BOOLEAN, "Include those already read"};
static const struct param param_every = {"all", PARAM_BOOLEAN, "Every unread one", .place = PLACE_LOCAL};

static const struct tool tools[] = {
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

const struct tool_group tools_notifications = TOOL_GROUP("people", tools);
