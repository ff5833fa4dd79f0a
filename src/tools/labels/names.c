#include "tools/labels/names.h"

#include "base/suggest.h"
#include "engine/params.h"

const struct param param_labels = {"labels",
                                   .description = "Names",
                                   .list = true,
                                   .numbered = true,
                                   .prepare = prepare_label_ids,
                                   .confirm = "labels",
                                   .clear_with = "\"labels\":[]"};
const struct param param_milestone = {"milestone",
                                      .description = "Title or id",
                                      .numbered = true,
                                      .prepare = prepare_milestone_ids,
                                      .confirm = "milestone",
                                      .clear_with = "\"milestone\":0"};
const struct param param_assignees = {"assignees", .list = true, .check = check_forge_name, .confirm = "assignees",
                                      .clear_with = "\"assignees\":[]"};

static const struct view view_label_name = VIEW({"id"}, {"name"});
static const struct view view_milestone_name = VIEW({"id"}, {"title", .as = "name"});

struct lookup {
    const char *noun;
    bool wants_ids;
    struct rows own, inherited;
};

static const struct json *find_named(struct call *call, const char *noun, const struct json *known, struct str given)
{
    const struct json *found = NULL;
    struct suggestion suggestion = {.given = given};
    json_each (row, known) {
        struct str name = json_get_str(row, "name");
        if (str_equal(name, given))
            return row;
        if (!found && (str_equal_nocase(name, given) || str_equal(json_get_str(row, "id"), given)))
            found = row;
        suggest_offer(&suggestion, name);
    }
    if (!found)
        call_fail(call, "%s has no %s %s.%s Nothing was changed.", call_repository(call), noun,
                  quoted(call->arena, given), suggest_sentence(call->arena, &suggestion));
    return found;
}

static struct next resolve(struct call *call)
{
    struct preparation *preparation = call->state;
    struct lookup *lookup = preparation->state;
    if (lookup->inherited.text)
        buf_add(lookup->own.text, buf_str(lookup->inherited.text));
    const struct json *known = rows_json(call, &lookup->own);
    bool several = preparation->value->type == JSON_ARRAY;
    struct json *ids = json_new(call->arena, JSON_ARRAY);
    for (struct json *item = several ? preparation->value->first : preparation->value; item;
         item = several ? item->next : NULL) {
        const struct json *row = find_named(call, lookup->noun, known, item->text);
        if (!row)
            return done();
        item->text = json_get_str(row, "name");
        json_append(ids, json_new_int(call->arena, json_get_int(row, "id")));
    }
    if (lookup->wants_ids)
        preparation->wire = several ? ids : ids->first;
    return done();
}

static struct lookup *start_lookup(struct call *call, const char *noun, bool wants_ids)
{
    struct preparation *preparation = call->state;
    struct lookup *lookup = preparation->state = ARENA_NEW(call->arena, struct lookup);
    *lookup = (struct lookup){noun, wants_ids};
    return lookup;
}

static struct next look_up_labels(struct call *call, bool wants_ids)
{
    struct lookup *lookup = start_lookup(call, "label", wants_ids);
    call_list(call, &(struct listing){{{HTTP_GET, "~/labels"}, .view = &view_label_name}}, &lookup->own);
    call_list(call, &(struct listing){{{HTTP_GET, "/orgs/{owner}/labels"}, .view = &view_label_name, .optional = true}},
              &lookup->inherited);
    return then(resolve);
}

static struct next look_up_milestones(struct call *call, bool wants_ids)
{
    struct lookup *lookup = start_lookup(call, "milestone", wants_ids);
    call_list(call, &(struct listing){{{HTTP_GET, "~/milestones?state=all"}, .view = &view_milestone_name}},
              &lookup->own);
    return then(resolve);
}

struct next prepare_label_ids(struct call *call)
{
    return look_up_labels(call, true);
}

struct next prepare_label_names(struct call *call)
{
    return look_up_labels(call, false);
}

struct next prepare_milestone_ids(struct call *call)
{
    return look_up_milestones(call, true);
}

struct next prepare_milestone_names(struct call *call)
{
    return look_up_milestones(call, false);
}
