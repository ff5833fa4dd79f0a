/* triage_issues: reads its changes, and reports how each went. */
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
    return !change->outcome.error && !change->has_ignored;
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
        json_put_int(out, "same_error_as", first->index);
}

/* Says which parts of an incomplete change took effect, and what the forge ignored. */
static void add_parts(struct buf *out, const struct issue_change *change)
{
    const struct {
        const char *name;
        const struct change_part *part;
    } parts[] = {{"remove_labels", &change->remove_labels}, {"add_labels", &change->add_labels},
                 {"add_assignees", &change->add_assignees}, {"remove_assignees", &change->remove_assignees},
                 {"milestone", &change->milestone},         {"state", &change->state}};
    if (change->has_applied) {
        json_open_at(out, "applied", '[');
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (parts[i].part->is_applied)
                json_add_cstr(out, parts[i].name);
        json_close(out, ']');
    }
    if (change->has_ignored) {
        json_open_at(out, "not_applied", '{');
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            json_put(out, parts[i].name, parts[i].part->ignored);
        json_close(out, '}');
    }
}

static void add_result(struct buf *out, const struct issue_change *changes, const struct issue_change *change)
{
    json_open(out, '{');
    json_put_int(out, "index", change->index);
    json_put_bool(out, "ok", is_complete(change));
    if (change->comment_id)
        json_put_int(out, "comment_id", change->comment_id);
    if (!is_complete(change))
        add_parts(out, change);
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
        untouched += changes[i].outcome.error && !changes[i].has_applied;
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

static struct issue_change change_of(const struct json *asked)
{
    return (struct issue_change){json_get_int(asked, "index"),
                                 .remove_labels = {json_get(asked, "remove_labels")},
                                 .add_labels = {json_get(asked, "add_labels")},
                                 .add_assignees = {json_get(asked, "add_assignees")},
                                 .remove_assignees = {json_get(asked, "remove_assignees")},
                                 .milestone = {json_get(asked, "milestone")},
                                 .state = {json_get(asked, "state")},
                                 .comment = json_get_str(asked, "comment")};
}

static struct next triage(struct call *call)
{
    const struct json *list = arg(call, "changes");
    struct issue_change *changes = ARENA_ARRAY(call->arena, struct issue_change, list->count);
    CALL_STATE(call, struct triage)->changes = changes;
    size_t count = 0;
    json_each (asked, list) {
        const char *index = json_get_cstr(asked, "index");
        changes[count] = change_of(asked);
        if (asked->count == 1)
            return call_fail(call, "The change to issue %s asks for nothing. Nothing was changed.", index);
        if (changes[count].comment.len > 0 && !may_act_as(call, "create_issue_comment", "comment"))
            return done();
        for (size_t i = 0; i < count; i++)
            if (changes[i].index == changes[count].index)
                return call_fail(call, "Issue %s is listed twice; merge its changes. Nothing was changed.", index);
        count++;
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
