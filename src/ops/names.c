#include "ops/names.h"

#include "base/json_write.h"
#include "base/suggest.h"

/* As many as an argument may have items. */
enum { MAX_NAMES = 100 };

struct reading {
    struct names *names;
    struct rows own, inherited;
    bool has_asked_for_teams;
    struct response teams;
};

/* The sentence that ends a refusal, with a space before it; or "" in a tool that only reads. */
static const char *nothing_changed(const struct call *call)
{
    return call->tool->effect == EFFECT_READ ? "" : " Nothing was changed.";
}

static void inherit(struct call *call, struct names *known, struct json *row)
{
    json_set(row, "organization", json_new_str(call->arena, arg_str(call, "owner")));
    json_append(known->rows, row);
}

/* A token without the organization scope is refused the owner's labels, whoever the owner is. But it may ask for the
 * repository's teams, and that is answered with 405 if the owner is a user. */
static void ask_for_teams(struct call *call, struct reading *reading)
{
    reading->has_asked_for_teams = call->forge->has_refused_org_labels = true;
    call_fetch(
        call,
        &(struct request){ENDPOINT_REPOSITORY_TEAMS, .optional = true, .tolerate = HTTP_STATUS_METHOD_NOT_ALLOWED},
        &reading->teams);
}

static struct next merge_rows(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    struct names *names = reading->names;
    const struct outcome *outcome = &reading->inherited.outcome;
    names->rows = reading->own.json;
    bool is_refused = outcome->status == HTTP_STATUS_FORBIDDEN;
    if (is_refused && !reading->has_asked_for_teams) {
        ask_for_teams(call, reading);
        return then(merge_rows);
    }
    bool is_owned_by_user =
        outcome->status == HTTP_STATUS_NOT_FOUND || reading->teams.outcome.status == HTTP_STATUS_METHOD_NOT_ALLOWED;
    if (is_refused && !is_owned_by_user)
        names->unread = arena_printf(call->arena,
                                     "If the owner is an organisation, add_labels takes its labels by their exact "
                                     "names, but they could not be read: %s",
                                     outcome->error);
    else if (outcome->error && !is_owned_by_user)
        return call_fail_with(call, outcome);
    json_each (row, reading->inherited.json)
        inherit(call, names, json_copy(call->arena, row));
    json_each (row, names->rows)
        if (json_get_int(row, "id") < 1)
            return call_fail(call, "The forge listed a %s without an id.%s", names->noun, nothing_changed(call));
    return done();
}

static struct next list_labels(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    call_list(call, &(struct listing){{ENDPOINT_LABELS}}, &reading->own);
    if (forge_endpoint(call->forge, ENDPOINT_ORG_LABELS))
        call_list(call, &(struct listing){{ENDPOINT_ORG_LABELS, .optional = true}}, &reading->inherited);
    if (call->forge->has_refused_org_labels)
        ask_for_teams(call, reading);
    return then(merge_rows);
}

static struct next list_milestones(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    call_list(call, &(struct listing){{ENDPOINT_MILESTONE_NAMES}}, &reading->own);
    return then(merge_rows);
}

static void start_reading(struct call *call, struct names *names, const char *noun, step *first)
{
    *names = (struct names){noun};
    call_spawn(call, first, ARENA_MAKE(call->arena, struct reading, names), NULL);
}

void call_read_labels(struct call *call, struct names *names)
{
    start_reading(call, names, "label", list_labels);
}

void call_read_milestones(struct call *call, struct names *names)
{
    start_reading(call, names, "milestone", list_milestones);
}

static struct json *rows_with(struct call *call, const struct names *names, const char *key, struct str value,
                              bool (*equal)(struct str, struct str))
{
    struct json *found = json_new(call->arena, JSON_ARRAY);
    json_each (row, names->rows)
        if (equal(json_get_str(row, key), value))
            json_append(found, json_copy(call->arena, row));
    return found;
}

static bool is_assumed(const struct json *row)
{
    return !json_get(row, "id");
}

/* The sentences that say that nothing is known by the name, and what may have been meant. */
static const char *describe_unknown(struct call *call, const struct names *names, struct str given)
{
    struct suggestion suggestion = {.given = given};
    json_each (row, names->rows)
        if (!is_assumed(row))
            suggest_offer(&suggestion, json_get_str(row, "name"));
    return arena_printf(call->arena, "%s has no %s %s%s.%s", call_repository(call), names->noun,
                        quoted(call->arena, given), names->unread ? " of its own" : "",
                        suggestion.count || !forge_endpoint(call->forge, ENDPOINT_MILESTONES)
                            ? suggest_sentence(call->arena, &suggestion)
                            : arena_printf(call->arena, " See list_%ss.", names->noun));
}

static struct json *refuse_unknown(struct call *call, const struct names *names, struct str given)
{
    call_fail(call, "%s%s%s%s", describe_unknown(call, names, given), nothing_changed(call), names->unread ? " " : "",
              names->unread ? names->unread : "");
    return NULL;
}

static struct json *refuse_ambiguous(struct call *call, const struct names *names, struct str given,
                                     const struct json *rows)
{
    struct buf *choices = arena_buf(call->arena);
    json_each (row, rows)
        buf_join(choices, ", ",
                 str_of(arena_printf(call->arena, "\"#%s\" for %s", json_get_cstr(row, "id"),
                                     quoted(call->arena, json_get_str(row, "name")))));
    call_fail(call, "%s could be more than one %s of %s. Give its id: %s.%s", quoted(call->arena, given), names->noun,
              call_repository(call), buf_cstr(choices), nothing_changed(call));
    return NULL;
}

static bool equal_but_for_spaces(struct str a, struct str b)
{
    return str_equal_nocase(str_trim(a), str_trim(b));
}

static struct json *rows_called(struct call *call, const struct names *names, struct str given)
{
    struct str id = str_trim(given);
    str_take_prefix(&id, "#");
    struct json *found = rows_with(call, names, "name", given, str_equal);
    if (found->count == 0)
        found = rows_with(call, names, "name", given, str_equal_nocase);
    if (found->count == 0)
        found = rows_with(call, names, "name", given, equal_but_for_spaces);
    if (found->count == 0)
        found = rows_with(call, names, "id", id, str_equal);
    return found;
}

struct json *names_matching(struct call *call, const struct names *names, struct str given)
{
    struct json *found = rows_called(call, names, given);
    json_each (row, found)
        if (!str_equal(json_get_str(row, "name"), json_get_str(found->first, "name")))
            return refuse_ambiguous(call, names, given, found);
    return found->count > 0 ? found : refuse_unknown(call, names, given);
}

static bool is_inherited(const struct json *row)
{
    return json_get(row, "organization") != NULL;
}

const struct json *names_find(struct call *call, const struct names *names, struct str given)
{
    const struct json *found = names_matching(call, names, given), *first = json_first(found);
    if (first && first->next && is_inherited(first) == is_inherited(first->next))
        return refuse_ambiguous(call, names, given, found);
    return first;
}

const struct json *names_find_own(struct call *call, const struct names *names, struct str given)
{
    const struct json *row = names_find(call, names, given);
    if (!row)
        return NULL;
    struct json *by_id = rows_with(call, names, "id", given, str_equal);
    if (by_id->count > 0 && !str_equal(json_get_str(row, "id"), given)) {
        json_append(by_id, json_copy(call->arena, row));
        return refuse_ambiguous(call, names, given, by_id);
    }
    if (!is_inherited(row))
        return row;
    call_fail(call, "The label %s belongs to the organisation %s, and organisations cannot be changed from here.",
              quoted(call->arena, json_get_str(row, "name")), json_get_cstr(row, "organization"));
    return NULL;
}

size_t names_count(const struct names *names, struct str name)
{
    size_t count = 0;
    json_each (row, names->rows)
        count += str_equal_nocase(json_get_str(row, "name"), name);
    return count;
}

const char *names_distinct_id(struct call *call, const struct names *names, const struct json *row)
{
    const char *id = json_get_cstr(row, "id");
    while (names_count(names, str_of(id)) > 0)
        id = arena_printf(call->arena, "0%s", id);
    return id;
}

void names_split(struct call *call, const struct names *names, struct json *list)
{
    const struct json *item = list->first;
    list->first = list->last = NULL;
    for (list->count = 0; item && list->count <= MAX_NAMES; item = item->next) {
        const char *const *parts = arena_words(call->arena, item->text);
        if (!*parts || !str_contains(item->text, ",") || names_count(names, item->text) > 0)
            json_append(list, json_copy(call->arena, item));
        else
            for (; *parts; parts++)
                json_append(list, json_new_str(call->arena, str_of(*parts)));
    }
    if (list->count > MAX_NAMES)
        call_fail(call, "A list may name %d %ss at most.%s", MAX_NAMES, names->noun, nothing_changed(call));
}

const struct json *name_among(const struct json *list, struct str name, bool (*equal)(struct str, struct str))
{
    json_each (item, list)
        if (equal(item->text, name))
            return item;
    return NULL;
}

bool has_every_label(struct call *call, void *context, const struct json *row)
{
    (void)context;
    json_each (label, arg(call, "labels"))
        if (!name_among(json_get(row, "labels"), label->text, str_equal))
            return false;
    return true;
}

/* Of an exclusive label "scope/item", the part up to its last slash; otherwise empty. */
static struct str exclusive_scope(const struct json *label)
{
    struct str name = json_get_str(label, "name");
    const char *slash = json_get_bool(label, "exclusive") ? memrchr(name.data, '/', name.len) : NULL;
    return slash && slash < name.data + name.len - 1 ? str_head(name, (size_t)(slash - name.data)) : STR("");
}

const struct json *label_rival(const struct json *labels, const struct json *label)
{
    struct str scope = exclusive_scope(label);
    json_each (other, scope.len > 0 ? labels : NULL)
        if (str_equal(exclusive_scope(other), scope) && json_get_int(other, "id") != json_get_int(label, "id"))
            return other;
    return NULL;
}

bool names_contain(const struct json *rows, const struct json *wanted)
{
    json_each (row, rows)
        if (is_assumed(wanted) ? str_equal(json_get_str(row, "name"), json_get_str(wanted, "name"))
                               : json_get_int(row, "id") == json_get_int(wanted, "id"))
            return true;
    return false;
}

/* The forge keeps to exclusive scopes only on some routes: a new issue or pull request gets both labels. */
struct json *labels_to_attach(struct call *call, const struct names *known, struct json *list)
{
    struct json *labels = json_new(call->arena, JSON_ARRAY);
    if (list)
        names_split(call, known, list);
    for (struct json *item = json_first(list); item && !call->outcome.error; item = item->next) {
        const struct json *label = names_find(call, known, item->text), *rival = label_rival(labels, label);
        item->text = json_get_str(label, "name");
        if (rival)
            call_fail(
                call,
                "The labels %s and %s are of one exclusive scope, so only one can be attached. Nothing was changed.",
                quoted(call->arena, json_get_str(rival, "name")), quoted(call->arena, item->text));
        else if (label && !names_contain(labels, label))
            json_append(labels, json_copy(call->arena, label));
    }
    return labels;
}

struct json *names_ids(struct arena *arena, const struct json *rows)
{
    struct json *ids = json_new(arena, JSON_ARRAY);
    json_each (row, rows)
        json_append(ids, json_new_int(arena, json_get_int(row, "id")));
    return ids;
}

void labels_learn(struct call *call, struct names *known, const struct json *rows)
{
    json_each (row, known->unread ? rows : NULL)
        if (!names_contain(known->rows, row))
            inherit(call, known, json_copy(call->arena, row));
}

void labels_assume(struct call *call, struct names *known, struct json *list)
{
    if (!known->unread || !list)
        return;
    names_split(call, known, list);
    json_each (item, list) {
        if (rows_called(call, known, item->text)->count > 0)
            continue;
        struct json *row = json_new(call->arena, JSON_OBJECT);
        json_set(row, "name", json_new_str(call->arena, item->text));
        inherit(call, known, row);
    }
}

const char *labels_doubt(struct call *call, const struct names *known)
{
    json_each (row, known->rows)
        if (is_assumed(row))
            return arena_printf(call->arena, "%s %s", describe_unknown(call, known, json_get_str(row, "name")),
                                known->unread);
    return NULL;
}

/* The forge drops a name that it does not know, and says nothing. */
static struct next check_attached(struct call *call)
{
    struct label_write *write = STATE_OF(call, struct label_write);
    const struct names present = {.rows = write->response.json};
    const struct json *dropped = NULL;
    struct buf *attached = arena_buf(call->arena);
    json_each (label, write->labels) {
        if (!is_assumed(label))
            continue;
        struct str name = json_get_str(label, "name");
        const struct json *id = json_get(rows_with(call, &present, "name", name, str_equal_nocase)->first, "id");
        if (id) {
            json_set(label, "id", json_copy(call->arena, id));
            buf_join(attached, ", ", str_of(quoted(call->arena, name)));
        } else if (!dropped) {
            dropped = label;
        }
    }
    if (!dropped)
        return done();
    return call_fail(call, "%s The forge attached no other label of exactly that name. %s %s",
                     describe_unknown(call, write->known, json_get_str(dropped, "name")),
                     attached->len > 0 ? arena_printf(call->arena, "Issue %s now has %s, and is otherwise unchanged.",
                                                      write->index, buf_cstr(attached))
                                       : arena_printf(call->arena, "Issue %s is unchanged.", write->index),
                     write->known->unread);
}

/* Names and ids cannot share a request. The known labels are not sent by name, since a name stands for every label
 * that has it. */
static struct next attach_assumed(struct call *call)
{
    struct label_write *write = STATE_OF(call, struct label_write);
    struct json *names = json_new(call->arena, JSON_ARRAY);
    json_each (label, write->labels)
        if (is_assumed(label))
            json_append(names, json_new_str(call->arena, json_get_str(label, "name")));
    if (names->count == 0)
        return done();
    write->is_complete = names->count == write->labels->count;
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put(body, "labels", names);
    json_close(body, '}');
    call_fetch(call, &(struct request){ENDPOINT_ADD_ISSUE_LABELS, VARS({"index", write->index}), .body = buf_str(body)},
               &write->response);
    return then(check_attached);
}

void call_attach_assumed(struct call *call, struct label_write *write)
{
    call_spawn(call, attach_assumed, write, NULL);
}

static struct next plan_label_write(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    struct names *known = preparation->state;
    labels_assume(call, known, preparation->value);
    preparation->state = ARENA_MAKE(call->arena, struct label_write, known, arg_cstr(call, "index"),
                                    labels_to_attach(call, known, preparation->value));
    return done();
}

static struct next send_label_ids(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    preparation->wire = names_ids(call->arena, labels_to_attach(call, preparation->state, preparation->value));
    return done();
}

/* Rewrites the argument to the milestone's title, and sends its id. */
static struct next send_milestone_id(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    bool is_subject = preparation->param == &param_milestone_id;
    const struct json *row =
        (is_subject ? names_find_own : names_find)(call, preparation->state, preparation->value->text);
    preparation->value->text = json_get_str(row, "name");
    preparation->wire = json_new_int(call->arena, json_get_int(row, "id"));
    return done();
}

static struct names *new_names(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    return preparation->state = ARENA_NEW(call->arena, struct names);
}

static struct next prepare_label_ids(struct call *call)
{
    call_read_labels(call, new_names(call));
    return then(send_label_ids);
}

static struct next prepare_label_write(struct call *call)
{
    call_read_labels(call, new_names(call));
    return then(plan_label_write);
}

struct next prepare_milestone_ids(struct call *call)
{
    call_read_milestones(call, new_names(call));
    return then(send_milestone_id);
}

#define LABELS_PARAM                                                                                                   \
    "labels", .list = true, .numbered = true, .exact = true, .confirm = "labels", .clear_with = "\"labels\":[]"
const struct param param_labels = {LABELS_PARAM, .prepare = prepare_label_ids};
const struct param param_attached_labels = {LABELS_PARAM, .prepare = prepare_label_write};
const struct param param_milestone = {"milestone",
                                      .numbered = true,
                                      .exact = true,
                                      .prepare = prepare_milestone_ids,
                                      .confirm = "milestone",
                                      .clear_with = "\"milestone\":0"};
const struct param param_label_id = {"id", .description = "Name or id", .numbered = true, .exact = true, .local = true};
const struct param param_milestone_id = {"id", .description = "Title or id", .numbered = true, .exact = true,
                                         .prepare = prepare_milestone_ids};
