/*  the batch:   read the names and issues --> resolve the names --> check the users --> change a group of issues
 *                                                                                              ^-----------+
 *
 *  each issue:  lock --> (attach assumed labels) --> (read it again) --> assignees and milestone --> remove labels
 *                 --> add labels --> state --> comment
 *
 * The forge replaces the assignees as a whole, so they are worked out from a reading made just before, under the lock.
 */
#include "ops/issue_changes.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/fan_out.h"
#include "engine/invocation.h"
#include "engine/lock.h"
#include "ops/assignees.h"
#include "ops/names.h"

/* A forge on SQLite makes one write at a time, and gives up on one that waits too long. So the issues are changed in
 * small groups, and a group ends before the next begins: no write is overtaken by later ones again and again. The
 * largest triage takes four groups. */
enum { READS_AT_ONCE = 25, GROUP_SIZE = 13 };

const struct tool_lock issue_lock = {"issue", "index"};

/* One issue's work. */
struct task {
    struct issue_change *change;
    const char *index;
    struct lock *lock;
    struct response issue, response;
    bool is_fresh; /* `issue` was read under the lock, with no wait before the first write */
    struct label_write to_add;
    const struct json *removing, *milestone; /* the row of the next label to remove, and the milestone's */
};

struct batch {
    struct names labels, milestones;
    struct assignable assignable;
    const char *own_name;
    struct json *users; /* to be checked */
    struct task *tasks;
    size_t count, resolved, started;
};

/* `ignored` is what the forge did not apply of the part. It is NULL, or an empty list, if all took effect. */
static void record(struct issue_change *change, struct change_part *part, const struct json *ignored)
{
    part->ignored = json_is(ignored, JSON_ARRAY) && ignored->count == 0 ? NULL : ignored;
    part->is_applied = part->value && !part->ignored;
    change->has_applied |= part->is_applied;
    change->has_ignored |= part->ignored != NULL;
}

static struct buf *open_body(struct call *call)
{
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    return body;
}

static void send_body(struct call *call, enum endpoint_id endpoint, struct buf *body)
{
    struct task *task = STATE_OF(call, struct task);
    json_close(body, '}');
    call_fetch(call, &(struct request){endpoint, VARS({"index", task->index}), .body = buf_str(body)}, &task->response);
}

static struct next record_comment(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    task->change->comment_id = json_get_int(task->response.json, "id");
    return done();
}

/* The comment comes last, so that trying a failed change again does not repeat it. */
static struct next post_comment(struct call *call)
{
    struct str comment = STATE_OF(call, struct task)->change->comment;
    if (comment.len == 0)
        return done();
    struct buf *body = open_body(call);
    json_put_str(body, "body", comment);
    send_body(call, ENDPOINT_CREATE_COMMENT, body);
    return then(record_comment);
}

static struct next confirm_state(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    struct change_part *state = &task->change->state;
    bool is_applied = str_equal(json_get_str(task->response.json, "state"), state->value->text);
    record(task->change, state, is_applied ? NULL : state->value);
    return then(post_comment);
}

/* The state has a request of its own, since the forge may refuse to close an issue after changing the other fields. */
static struct next set_state(struct call *call)
{
    const struct json *state = STATE_OF(call, struct task)->change->state.value;
    if (!state)
        return then(post_comment);
    struct buf *body = open_body(call);
    json_put(body, "state", state);
    send_body(call, ENDPOINT_EDIT_ISSUE_IDS, body);
    return then(confirm_state);
}

static struct next confirm_labels(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    struct json *ignored = json_new(call->arena, JSON_ARRAY);
    json_each (label, task->to_add.labels)
        if (!names_contain(task->response.json, label))
            json_append(ignored, json_new_str(call->arena, json_get_str(label, "name")));
    record(task->change, &task->change->add_labels, ignored);
    return then(set_state);
}

static struct next add_labels(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    if (task->to_add.labels->count == 0)
        return then(set_state);
    struct buf *body = open_body(call);
    json_put(body, "labels", names_ids(call->arena, task->to_add.labels));
    send_body(call, ENDPOINT_ADD_ISSUE_LABELS, body);
    return then(confirm_labels);
}

static struct next remove_labels(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    if (!task->removing) {
        record(task->change, &task->change->remove_labels, NULL);
        return then(add_labels);
    }
    const struct json *label = task->removing;
    task->removing = label->next;
    bool had_label = names_contain(json_get(task->issue.json, "labels"), label);
    task->change->removed_label |= had_label;
    if (json_get(label, "id") && (had_label || !task->is_fresh)) {
        /* From version 15 on, Forgejo takes the id for a label's name first. */
        const char *id = names_distinct_id(call, task->to_add.known, label);
        call_fetch(call, &(struct request){ENDPOINT_REMOVE_ISSUE_LABEL, VARS({"index", task->index}, {"id", id})},
                   NULL);
    }
    return then(remove_labels);
}

/* Appends the users of `from` who are, or are not, among `others`. Nobody is listed twice. */
static struct json *add_users(struct call *call, struct json *to, const struct json *from, const struct json *others,
                              bool among)
{
    json_each (user, from)
        if ((name_among(others, user->text, str_equal_nocase) != NULL) == among &&
            !name_among(to, user->text, str_equal_nocase))
            json_append(to, json_copy(call->arena, user));
    return to;
}

static struct json *select_users(struct call *call, const struct json *from, const struct json *others, bool among)
{
    return add_users(call, json_new(call->arena, JSON_ARRAY), from, others, among);
}

static struct next confirm_fields(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    struct issue_change *change = task->change;
    const struct json *assigned = change->assignees = json_get(task->response.json, "assignees");
    record(change, &change->add_assignees, select_users(call, change->add_assignees.value, assigned, false));
    record(change, &change->remove_assignees, select_users(call, change->remove_assignees.value, assigned, true));
    bool in_milestone = json_get_int(task->response.json, "milestone") == json_get_int(task->milestone, "id");
    record(change, &change->milestone, in_milestone ? NULL : change->milestone.value);
    return then(remove_labels);
}

static bool changes_assignees(const struct issue_change *change)
{
    return change->add_assignees.value || change->remove_assignees.value;
}

static struct next edit_fields(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    const struct issue_change *change = task->change;
    if (!changes_assignees(change) && !task->milestone)
        return then(remove_labels);
    struct buf *body = open_body(call);
    if (changes_assignees(change)) {
        struct json *kept =
            select_users(call, json_get(task->issue.json, "assignees"), change->remove_assignees.value, false);
        json_put(body, "assignees", add_users(call, kept, change->add_assignees.value, NULL, false));
    }
    json_put(body, "milestone", json_get(task->milestone, "id"));
    send_body(call, ENDPOINT_EDIT_ISSUE_IDS, body);
    return then(confirm_fields);
}

static void read_issue(struct call *call, struct task *task)
{
    call_fetch(call, &(struct request){ENDPOINT_ISSUE_IDS, VARS({"index", task->index})}, &task->issue);
}

static struct next read_assignees(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    task->is_fresh &= !task->to_add.response.json;
    if (changes_assignees(task->change) && !task->is_fresh)
        read_issue(call, task);
    return then(edit_fields);
}

/* These could not be checked beforehand, so they come before any other change. */
static struct next attach_assumed(struct call *call)
{
    call_attach_assumed(call, &STATE_OF(call, struct task)->to_add);
    return then(read_assignees);
}

static struct next release_issue(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    if (task->lock)
        lock_release(task->lock);
    return done();
}

static struct next change_unless_stopping(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    task->change->not_started = call_is_stopping(call);
    if (task->change->not_started)
        task->change->outcome.error = "Not started, because the server is shutting down.";
    else
        call_spawn(call, attach_assumed, task, &task->change->outcome);
    return then(release_issue);
}

static void lock_issue(struct call *call, struct task *task)
{
    if (!task->lock && !task->change->is_locked)
        task->lock = call_lock_in_repository(call, issue_lock.kind, task->index);
}

static struct next await_turn(struct call *call)
{
    lock_issue(call, STATE_OF(call, struct task));
    return then(change_unless_stopping);
}

static struct next change_group(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    batch->tasks[0].is_fresh = batch->count == 1 && !batch->assignable.has_outsider;
    for (size_t i = 0; i < GROUP_SIZE && batch->started < batch->count; i++)
        call_spawn(call, await_turn, &batch->tasks[batch->started++], NULL);
    return batch->started < batch->count ? then(change_group) : done();
}

static void refuse_contradiction(struct call *call, const struct task *task, struct str name)
{
    call_fail(call, "%s is both added to and removed from issue %s; keep one. Nothing was changed.",
              quoted(call->arena, name), task->index);
}

/* Removing a name removes every label that has it. */
static struct json *labels_to_remove(struct call *call, const struct names *known, struct json *list)
{
    struct json *labels = json_new(call->arena, JSON_ARRAY);
    if (list)
        names_split(call, known, list);
    for (struct json *item = json_first(list); item && !call->outcome.error; item = item->next) {
        json_each (label, names_matching(call, known, item->text)) {
            item->text = json_get_str(label, "name");
            if (!names_contain(labels, label))
                json_append(labels, json_copy(call->arena, label));
        }
    }
    return labels;
}

static void resolve_task(struct call *call, struct batch *batch, struct task *task)
{
    const struct issue_change *change = task->change;
    replace_me(change->add_assignees.value, batch->own_name);
    replace_me(change->remove_assignees.value, batch->own_name);
    labels_assume(call, &batch->labels, change->add_labels.value);
    task->to_add = (struct label_write){&batch->labels, task->index,
                                        labels_to_attach(call, &batch->labels, change->add_labels.value)};
    const struct json *to_remove = labels_to_remove(call, &batch->labels, change->remove_labels.value);
    task->removing = to_remove->first;
    if (change->milestone.value)
        task->milestone = names_find(call, &batch->milestones, change->milestone.value->text);
    json_each (label, task->to_add.labels)
        if (names_contain(to_remove, label))
            refuse_contradiction(call, task, json_get_str(label, "name"));
    json_each (user, change->add_assignees.value)
        if (name_among(change->remove_assignees.value, user->text, str_equal_nocase))
            refuse_contradiction(call, task, user->text);
    /* Somebody who is assigned already needs no check. */
    const struct json *assigned = json_get(task->issue.json, "assignees");
    add_users(call, batch->users, change->add_assignees.value, assigned, false);
    add_users(call, batch->users, change->remove_assignees.value, assigned, false);
}

/* One issue is resolved in each turn of the loop, since each of its names is compared with every label. */
static struct next resolve_names(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    if (batch->resolved == batch->count) {
        call_check_assignees(call, &batch->assignable, batch->users);
        return then(change_group);
    }
    resolve_task(call, batch, &batch->tasks[batch->resolved++]);
    return call_yield(call, resolve_names);
}

static struct next learn_labels(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    for (size_t i = 0; i < batch->count; i++)
        labels_learn(call, &batch->labels, json_get(batch->tasks[i].issue.json, "labels"));
    return then(resolve_names);
}

static void read_one_issue(struct call *worker, void *tasks, size_t index)
{
    read_issue(worker, (struct task *)tasks + index);
}

static struct next read_all(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    bool has_labels = false, has_milestone = false, has_users = false, has_me = false;
    for (size_t i = 0; i < batch->count; i++) {
        const struct issue_change *change = batch->tasks[i].change;
        has_labels |= change->add_labels.value || change->remove_labels.value;
        has_milestone |= change->milestone.value != NULL;
        has_users |= changes_assignees(change);
        has_me |= includes_me(change->add_assignees.value) || includes_me(change->remove_assignees.value);
    }
    if (has_labels)
        call_read_labels(call, &batch->labels);
    if (has_milestone)
        call_read_milestones(call, &batch->milestones);
    if (has_users)
        call_read_assignable(call, &batch->assignable);
    if (has_me)
        call_read_own_name(call, &batch->own_name);
    call_fan_out(call, batch->count, READS_AT_ONCE, read_one_issue, batch->tasks);
    return then(learn_labels);
}

/* A single issue is locked before it is read, which saves reading it twice. */
static struct next begin(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    if (batch->count == 1)
        lock_issue(call, batch->tasks);
    return then(read_all);
}

void call_change_issues(struct call *call, struct issue_change *changes, size_t count)
{
    struct batch *batch = ARENA_MAKE(call->arena, struct batch, .users = json_new(call->arena, JSON_ARRAY),
                                     .tasks = ARENA_ARRAY(call->arena, struct task, count), .count = count);
    for (size_t i = 0; i < count; i++)
        batch->tasks[i] = (struct task){&changes[i], var_int(call, changes[i].index)};
    call_spawn(call, begin, batch, NULL);
}
