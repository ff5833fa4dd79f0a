#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/access.h"
#include "ops/issue_changes.h"
#include "ops/params.h"
#include "ops/users.h"
#include "tools/catalog.h"

struct triage {
    struct issue_change *changes;
};

static bool is_complete(const struct issue_change *change)
{
    return !change->outcome.error && change->not_applied->count == 0;
}

/* One cause often fails every issue, and is spelt out once. */
static void add_error(struct buf *out, const struct issue_change *changes, const struct issue_change *change)
{
    const struct issue_change *first = changes;
    while (!str_is(str_of(first->outcome.error), change->outcome.error))
        first++;
    if (first == change)
        json_put_cstr(out, "error", change->outcome.error);
    else
        json_put(out, "same_error_as", json_get(first->asked, "index"));
}

static void add_result(struct buf *out, const struct issue_change *changes, const struct issue_change *change)
{
    json_open(out, '{');
    json_put(out, "index", json_get(change->asked, "index"));
    json_put_bool(out, "ok", is_complete(change));
    if (change->comment_id)
        json_put_int(out, "comment_id", change->comment_id);
    if (!is_complete(change) && change->applied->count > 0)
        json_put(out, "applied", change->applied);
    if (change->not_applied->count > 0)
        json_put(out, "not_applied", change->not_applied);
    json_put_flag(out, "not_started", change->not_started);
    if (change->outcome.error)
        add_error(out, changes, change);
    json_close(out, '}');
}

static struct next report(struct call *call)
{
    const struct issue_change *changes = STATE_OF(call, struct triage)->changes;
    size_t count = json_count(arg(call, "changes")), complete = 0, untouched = 0;
    for (size_t i = 0; i < count; i++) {
        complete += is_complete(&changes[i]);
        untouched += changes[i].outcome.error && changes[i].applied->count == 0;
    }
    struct buf *out = reply_open(call);
    json_put_size(out, "succeeded", complete);
    json_put_size(out, "failed", count - complete);
    json_open_at(out, "results", '[');
    for (size_t i = 0; i < count; i++)
        add_result(out, changes, &changes[i]);
    json_close(out, ']');
    call->reply->is_error = untouched == count;
    return reply_close(call);
}

static struct next triage(struct call *call)
{
    const struct json *list = arg(call, "changes");
    struct issue_change *changes = ARENA_ARRAY(call->arena, struct issue_change, list->count);
    CALL_STATE(call, struct triage)->changes = changes;
    size_t count = 0;
    json_each (asked, list) {
        const char *index = json_get_cstr(asked, "index");
        if (asked->count == 1)
            return call_fail(call, "The change to issue %s asks for nothing. Nothing was changed.", index);
        if (json_get(asked, "comment") && !may_act_as(call, "create_issue_comment", "comment"))
            return done();
        for (size_t i = 0; i < count; i++)
            if (str_is(json_get_str(changes[i].asked, "index"), index))
                return call_fail(call, "Issue %s is listed twice; merge its changes. Nothing was changed.", index);
        changes[count++].asked = asked;
    }
    call_change_issues(call, changes, count);
    return then(report);
}

static const struct param param_add_labels = {"add_labels", .list = true, .numbered = true, .exact = true};
static const struct param param_remove_labels = {"remove_labels", .list = true, .numbered = true, .exact = true};
static const struct param param_add_assignees = {"add_assignees", .list = true, .check = check_user_name};
static const struct param param_remove_assignees = {"remove_assignees", .list = true, .check = check_user_name};
static const struct param param_new_milestone = {"milestone", .numbered = true, .exact = true};
static const struct param param_comment = {"comment", PARAM_TEXT};
static const struct param param_changes = {"changes",
                                           PARAM_OBJECT,
                                           .list = true,
                                           .max_items = 50,
                                           .required = PARAMS(&param_index),
                                           .optional = PARAMS(&param_add_labels, &param_remove_labels,
                                                              &param_add_assignees, &param_remove_assignees,
                                                              &param_new_milestone, &param_state, &param_comment),
                                           .local = true};

static const struct tool tools[] = {
    {
        .name = "triage_issues",
        .summary = "Label, assign, close or comment on 1-50 issues or pull requests at once. Checks every name first.",
        .keywords = "bulk batch many several unassign mass",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_changes),
        .endpoint = ENDPOINT_EDIT_ISSUE_IDS,
        .start = triage,
    },
};

const struct tool_group tools_triage = TOOL_GROUP("issues", tools);
