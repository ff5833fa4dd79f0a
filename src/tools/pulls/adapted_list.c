#include "tools/pulls/adapted_list.h"

#include "ops/names.h"
#include "tools/repos/adapted.h"

struct pull_list {
    const char *state;
    bool too_wide;
    struct source source;
    struct str poster, milestone;
    struct found labels, milestones, page;
};

static bool has_state(const struct json *pull, const char *wanted)
{
    struct str state = json_get_str(pull, "state");
    return strcmp(wanted, "all") == 0 || str_is(state, wanted) ||
           (strcmp(wanted, "closed") == 0 && str_is(state, "merged"));
}

static bool is_wanted(struct call *call, void *context, const struct json *pull)
{
    const struct pull_list *list = context;
    if (!has_every_label(call, NULL, pull))
        return false;
    /* A user name cannot hold brackets, so GitHub's apps are asked for without theirs. */
    struct str user = json_get_str(pull, "user");
    str_take_suffix(&user, "[bot]");
    return has_state(pull, list->state) && (list->poster.len == 0 || str_equal_nocase(user, list->poster)) &&
           (list->milestone.len == 0 || str_equal(json_get_str(pull, "milestone"), list->milestone));
}

static struct next answer(struct call *call)
{
    struct pull_list *list = call->state;
    json_each (pull, list->page.json) {
        if (has_state(pull, "merged")) {
            row_set(call->arena, pull, "state", "closed");
            json_set(pull, "merged", json_new_bool(call->arena, true));
        }
    }
    return adapted_answer_page(call, &list->page);
}

static struct str proper_name(struct call *call, const struct names *names, struct str given)
{
    return json_get_str(json_first(names_matching(call, names, given)), "name");
}

static struct next read_pulls(struct call *call)
{
    struct pull_list *list = call->state;
    struct json *labels = arg(call, "labels"), *me = json_get(call->wire, "poster");
    const struct names known_labels = {"label", list->labels.json};
    if (labels)
        names_split(call, &known_labels, labels);
    json_each (label, labels)
        label->text = proper_name(call, &known_labels, label->text);
    if (arg(call, "milestone"))
        list->milestone =
            proper_name(call, &(struct names){"milestone", list->milestones.json}, arg_str(call, "milestone"));
    if (call->outcome.error)
        return done();
    list->poster = me ? me->text : arg_str(call, "poster");
    bool filters = list->too_wide || labels || list->milestone.len > 0 || list->poster.len > 0;
    call_read_page(call,
                   (struct reading){&list->source, .max_pages = filters ? MAX_FILTERED_PULL_PAGES : 0,
                                    .keep = filters ? is_wanted : NULL, .context = list},
                   &list->page);
    return then(answer);
}

/* False when the forge has nothing for the word. */
static bool add_query(struct call *call, const char *word)
{
    struct pull_list *list = call->state;
    const struct pull_query *query = call_adapter(call)->directory->pull_queries;
    while (query->word && strcmp(query->word, word) != 0)
        query++;
    if (!query->word)
        return false;
    const char *path = list->source.path;
    list->source.path = arena_printf(call->arena, "%s%c%s", path, strchr(path, '?') ? '&' : '?', query->text);
    list->too_wide |= query->too_wide;
    return true;
}

struct next adapted_list_pulls(struct call *call)
{
    const struct directory_adapter *directory = call_adapter(call)->directory;
    struct pull_list *list = CALL_STATE(call, struct pull_list);
    const char *sort = arg_cstr(call, "sort");
    list->state = arg_cstr(call, "state");
    list->source = directory->pulls;
    add_query(call, list->state);
    if (sort && !add_query(call, sort))
        return call_fail(call, "%s cannot sort by \"%s\". Choose oldest, recentupdate or leastupdate, or leave it out.",
                         call_adapter(call)->name, sort);
    if (arg(call, "labels"))
        call_read_rows(call, &(struct reading){&directory->labels}, &list->labels);
    if (arg(call, "milestone"))
        call_read_rows(call, &(struct reading){&directory->milestones}, &list->milestones);
    return then(read_pulls);
}
