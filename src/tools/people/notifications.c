#include "base/json_write.h"
#include "engine/fan_out.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "tools/catalog.h"
#include "tools/people/filter.h"

static struct next answer_marked(struct call *call)
{
    json_put_bool(reply_open(call), "ok", true);
    return reply_close(call);
}

static void mark_thread(struct call *worker, void *ids, size_t index)
{
    call_fetch(worker, &(struct request){ENDPOINT_MARK_NOTIFICATION, VARS({"id", ((const char **)ids)[index]})}, NULL);
}

static struct next mark_unread_threads(struct call *call)
{
    const struct json *unread = STATE_OF(call, struct rows)->json;
    const char **ids = ARENA_ARRAY(call->arena, const char *, unread->count + 1), **end = ids;
    json_each (thread, unread)
        *end++ = json_get_cstr(thread, "id");
    call_fan_out(call, unread->count, FAN_OUT_WIDTH, mark_thread, (void *)ids);
    return then(answer_marked);
}

static struct next mark_read(struct call *call)
{
    if ((arg(call, "id") != NULL) == arg_bool(call, "all"))
        return call_fail(call, "mark_notifications_read needs either \"id\" or \"all\": true.");
    if (!forge_is_confined(call->forge))
        return arg(call, "id") ? rest_run(call) : rest_send(call, &(struct request){ENDPOINT_MARK_ALL_NOTIFICATIONS});
    /* Reading them first applies the allow-list. */
    if (arg(call, "id")) {
        call_fetch(call, &(struct request){ENDPOINT_NOTIFICATION}, CALL_STATE(call, struct response));
        return then(rest_run);
    }
    call_list(call, &(struct listing){{ENDPOINT_NOTIFICATIONS, VARS({"status", "unread"})}},
              CALL_STATE(call, struct rows));
    return then(mark_unread_threads);
}

struct notifications {
    struct repository_filter filter;
    struct rows rows;
    struct response owner;
};

static struct next answer_listed(struct call *call)
{
    const struct notifications *notifications = STATE_OF(call, struct notifications);
    if (notifications->owner.outcome.status == HTTP_STATUS_NOT_FOUND)
        return call_fail_with(call, &notifications->owner.outcome);
    reply_open(call);
    return reply_page(call, &notifications->rows);
}

/* The owner is filtered by here, so a misspelt one would pass for one without news. */
static struct next check_owner(struct call *call)
{
    struct notifications *notifications = STATE_OF(call, struct notifications);
    const struct repository_filter *filter = &notifications->filter;
    if (notifications->rows.count == 0 && filter->owner && !filter->repo)
        call_fetch(call, &(struct request){ENDPOINT_USER, VARS({"username", filter->owner}), .optional = true},
                   &notifications->owner);
    return then(answer_listed);
}

static struct next list_notifications(struct call *call)
{
    struct notifications *notifications = CALL_STATE(call, struct notifications);
    struct repository_filter *filter = &notifications->filter;
    if (!repository_filter_read(call, filter))
        return done();
    struct listing listing = rest_listing(call);
    listing.text_only = true;
    if (filter->repo)
        listing.request.endpoint = ENDPOINT_REPOSITORY_NOTIFICATIONS;
    else if (filter->owner)
        listing.filter = (struct row_filter){repository_filter_keeps, filter};
    call_list(call, &listing, &notifications->rows);
    return then(check_owner);
}

static const struct param param_with_read = {"all", PARAM_BOOLEAN, "Include those already read"};
static const struct param param_every = {"all", PARAM_BOOLEAN, "Every unread one", .local = true};

static const struct tool tools[] = {
    {
        .name = "list_notifications",
        .summary = "List your unread notifications, across repositories or in one.",
        .keywords = "unread alerts mentions",
        .scope = SCOPE_FORGE,
        .optional = PARAMS(&param_only_owner, &param_only_repo, &param_with_read, &param_since),
        .endpoint = ENDPOINT_NOTIFICATIONS,
        .authored = true,
        .start = list_notifications,
    },
    {
        .name = "mark_notifications_read",
        .summary = "Mark one notification as read, or all of them.",
        .keywords = "dismiss clear done seen acknowledge",
        .effect = EFFECT_WRITE,
        .scope = SCOPE_FORGE,
        .idempotent = true,
        .optional = PARAMS(&param_id, &param_every),
        .endpoint = ENDPOINT_MARK_NOTIFICATION,
        .start = mark_read,
    },
};

const struct tool_group tools_notifications = TOOL_GROUP("people", tools);
