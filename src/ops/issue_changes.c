/*  the batch:   read the names and issues --> resolve the names --> check the users --> change each issue
 *
 *  each issue:  lock --> remove labels --> add labels --> (read it again) --> assignees and milestone --> state -->
 * comment
 *
 * The forge replaces the assignees as a whole, so they are worked out from a reading made just before, under the lock.
 */
#include "ops/issue_changes.h"

#include "base/suggest.h"
#include "engine/fan_out.h"
#include "engine/invocation.h"
#include "engine/lock.h"
#include "ops/assignees.h"
#include "ops/names.h"

/* Fewer writes than reads, since a forge on SQLite makes one at a time and gives up on those that wait too long. */
enum { READS_AT_ONCE = 25, WRITES_AT_ONCE = 8 };

/* One issue's work. */
struct task {
    struct issue_change *change;
    const char *index;
    struct lock *lock;
    struct response issue, response;
    bool is_fresh;                   /* nothing has been waited for since `issue` was read under the lock */
    struct json *to_add, *to_remove; /* rows of labels */
    const struct json *removing, *milestone;
};

struct batch {
    struct names labels, milestones;
    struct assignable assignable;
    const char *own_name;
    struct task *tasks;
    size_t count;
};

static struct json *asked(const struct task *task, const char *name)
{
    return json_get(task->change->asked, name);
}

/* Records how a member of the change went. `ignored` is the part of it that the forge did not apply, if any. */
static void record(struct call *call, const struct task *task, const char *name, const struct json *ignored)
{
    if (ignored && (ignored->type != JSON_ARRAY || ignored->count > 0))
        json_set(task->change->not_applied, name, json_copy(call->arena, ignored));
    else if (asked(task, name))
        json_append(task->change->applied, json_new_str(call->arena, str_of(name)));
}

static void send_change(struct call *call, enum endpoint_id endpoint, struct json *body)
{
    struct task *task = STATE_OF(call, struct task);
    struct buf *text = arena_buf(call->arena);
    json_add(text, body);
    task->is_fresh = false;
    call_fetch(call, &(struct request){endpoint, VARS({"index", task->index}), .body = buf_str(text)}, &task->response);
}

static struct json *object_of(struct call *call, const char *key, struct json *value)
{
    struct json *object = json_new(call->arena, JSON_OBJECT);
    json_set(object, key, value);
    return object;
}

static struct next record_comment(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    task->change->comment_id = json_get_int(task->response.json, "id");
    return done();
}

/* Last, so that trying a failed change again does not repeat it. */
static struct next post_comment(struct call *call)
{
    const struct json *comment = asked(STATE_OF(call, struct task), "comment");
    if (!comment)
        return done();
    send_change(call, ENDPOINT_CREATE_COMMENT, object_of(call, "body", json_copy(call->arena, comment)));
    return then(record_comment);
}

static struct next confirm_state(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    const struct json *state = asked(task, "state");
    record(call, task, "state", str_equal(json_get_str(task->response.json, "state"), state->text) ? NULL : state);
    return then(post_comment);
}

/* A request of its own: the forge may refuse to close an issue after it has changed the other fields. */
static struct next set_state(struct call *call)
{
    const struct json *state = asked(STATE_OF(call, struct task), "state");
    if (!state)
        return then(post_comment);
    send_change(call, ENDPOINT_EDIT_ISSUE_IDS, object_of(call, "state", json_copy(call->arena, state)));
    return then(confirm_state);
}

/* Appends the users of `from` who are, or are not, among `others`. */
static struct json *add_users(struct call *call, struct json *to, const struct json *from, const struct json *others,
                              bool among)
{
    json_each (user, from)
        if ((name_among(others, user->text, str_equal_nocase) != NULL) == among &&
            !name_among(to, user->text, str_equal_nocase))
            json_append(to, json_copy(call->arena, user));
    return to;
}

static struct next confirm_fields(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    const struct json *issue = task->response.json;
    task->change->assignees = json_get(issue, "assignees");
    for (int removed = 0; removed <= 1; removed++) {
        const char *name = removed ? "remove_assignees" : "add_assignees";
        record(call, task, name,
               add_users(call, json_new(call->arena, JSON_ARRAY), asked(task, name), task->change->assignees, removed));
    }
    bool in_milestone = json_get_int(issue, "milestone") == json_get_int(task->milestone, "id");
    record(call, task, "milestone", in_milestone ? NULL : asked(task, "milestone"));
    return then(set_state);
}

static struct next edit_fields(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    struct json *body = json_new(call->arena, JSON_OBJECT);
    const struct json *added = asked(task, "add_assignees"), *removed = asked(task, "remove_assignees");
    if (added || removed) {
        struct json *users = json_new(call->arena, JSON_ARRAY);
        add_users(call, users, json_get(task->issue.json, "assignees"), removed, false);
        json_set(body, "assignees", add_users(call, users, added, NULL, false));
    }
    if (task->milestone)
        json_set(body, "milestone", json_copy(call->arena, json_get(task->milestone, "id")));
    if (body->count == 0)
        return then(set_state);
    send_change(call, ENDPOINT_EDIT_ISSUE_IDS, body);
    return then(confirm_fields);
}

static bool changes_assignees(const struct task *task)
{
    return asked(task, "add_assignees") || asked(task, "remove_assignees");
}

static void read_issue(struct call *call, struct task *task)
{
    call_fetch(call, &(struct request){ENDPOINT_ISSUE_IDS, VARS({"index", task->index})}, &task->issue);
}

static struct next read_assignees(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    if (changes_assignees(task) && !task->is_fresh)
        read_issue(call, task);
    return then(edit_fields);
}

static struct next confirm_labels(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    struct json *ignored = json_new(call->arena, JSON_ARRAY);
    json_each (label, task->to_add)
        if (!names_contain(task->response.json, label))
            json_append(ignored, json_new_str(call->arena, json_get_str(label, "name")));
    record(call, task, "add_labels", ignored);
    return then(read_assignees);
}

static struct next add_labels(struct call *call)
{
    const struct task *task = STATE_OF(call, struct task);
    struct json *ids = names_ids(call->arena, task->to_add);
    if (ids->count == 0)
        return then(read_assignees);
    send_change(call, ENDPOINT_ADD_ISSUE_LABELS, object_of(call, "labels", ids));
    return then(confirm_labels);
}

static struct next remove_labels(struct call *call)
{
    struct task *task = STATE_OF(call, struct task);
    if (!task->removing) {
        record(call, task, "remove_labels", NULL);
        return then(add_labels);
    }
    struct str id = json_get_str(task->removing, "id");
    task->removing = task->removing->next;
    bool had_label = name_among(json_get(task->issue.json, "labels"), id, str_equal);
    task->change->removed_label |= had_label;
    if (had_label || !task->is_fresh) {
        task->is_fresh = false;
        call_fetch(call, &(struct request){ENDPOINT_REMOVE_ISSUE_LABEL, VARS({"index", task->index}, {"id", id.data})},
                   NULL);
    }
    return then(remove_labels);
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
        call_spawn(call, remove_labels, task, &task->change->outcome);
    return then(release_issue);
}

static void lock_issue(struct call *call, struct task *task)
{
    if (!task->lock && !task->change->is_locked)
        task->lock = call_lock_in_repository(call, "issue", task->index);
}

static struct next await_turn(struct call *call)
{
    lock_issue(call, STATE_OF(call, struct task));
    return then(change_unless_stopping);
}

static void change_issue(struct call *worker, void *tasks, size_t index)
{
    call_spawn(worker, await_turn, (struct task *)tasks + index, NULL);
}

static struct next apply(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    batch->tasks[0].is_fresh = batch->count == 1 && !batch->assignable.has_outsider;
    call_fan_out(call, batch->count, WRITES_AT_ONCE, change_issue, batch->tasks);
    return done();
}

static struct next check_users(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    struct json *users = json_new(call->arena, JSON_ARRAY);
    for (const struct task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        const struct json *assigned = json_get(task->issue.json, "assignees");
        add_users(call, users, asked(task, "add_assignees"), assigned, false);
        add_users(call, users, asked(task, "remove_assignees"), assigned, false);
    }
    call_check_assignees(call, &batch->assignable, users);
    return then(apply);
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

static void resolve_task(struct call *call, const struct batch *batch, struct task *task)
{
    replace_me(asked(task, "add_assignees"), batch->own_name);
    replace_me(asked(task, "remove_assignees"), batch->own_name);
    task->to_add = labels_to_attach(call, &batch->labels, asked(task, "add_labels"));
    task->to_remove = labels_to_remove(call, &batch->labels, asked(task, "remove_labels"));
    task->removing = task->to_remove->first;
    if (asked(task, "milestone"))
        task->milestone = names_find(call, &batch->milestones, asked(task, "milestone")->text);
    json_each (label, task->to_add)
        if (names_contain(task->to_remove, label))
            refuse_contradiction(call, task, json_get_str(label, "name"));
    json_each (user, asked(task, "add_assignees"))
        if (name_among(asked(task, "remove_assignees"), user->text, str_equal_nocase))
            refuse_contradiction(call, task, user->text);
}

static struct next resolve_names(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    for (size_t i = 0; i < batch->count && !call->outcome.error; i++)
        resolve_task(call, batch, &batch->tasks[i]);

    return then(check_users);
}

static void read_one_issue(struct call *worker, void *tasks, size_t index)
{
    read_issue(worker, (struct task *)tasks + index);
}

static struct next read_all(struct call *call)
{
    struct batch *batch = STATE_OF(call, struct batch);
    bool has_users = false, has_me = false;
    for (const struct task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        if (!batch->labels.noun && (asked(task, "add_labels") || asked(task, "remove_labels")))
            call_read_labels(call, &batch->labels);
        if (!batch->milestones.noun && asked(task, "milestone"))
            call_read_milestones(call, &batch->milestones);
        has_users |= changes_assignees(task);
        has_me |= includes_me(asked(task, "add_assignees")) || includes_me(asked(task, "remove_assignees"));
    }
    if (has_users)
        call_read_assignable(call, &batch->assignable);
    if (has_me)
        call_read_own_name(call, &batch->own_name);
    call_fan_out(call, batch->count, READS_AT_ONCE, read_one_issue, batch->tasks);
    return then(resolve_names);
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
    struct batch *batch =
        ARENA_MAKE(call->arena, struct batch, .tasks = ARENA_ARRAY(call->arena, struct task, count), .count = count);
    for (size_t i = 0; i < count; i++) {
        changes[i].applied = json_new(call->arena, JSON_ARRAY);
        changes[i].not_applied = json_new(call->arena, JSON_OBJECT);
        batch->tasks[i] = (struct task){&changes[i], json_get_cstr(changes[i].asked, "index")};
    }
    call_spawn(call, begin, batch, NULL);
}

void call_change_issue(struct call *call, struct issue_change *change, const char *member, const struct json *value)
{
    change->asked = object_of(call, "index", json_copy(call->arena, arg(call, "index")));
    json_set(change->asked, member, json_copy(call->arena, value));
    call_change_issues(call, change, 1);
}

void call_lock_issue(struct call *call)
{
    call_lock_in_repository(call, "issue", arg_cstr(call, "index"));
}
