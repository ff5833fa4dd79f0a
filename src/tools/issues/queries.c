#include "tools/issues/queries.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "base/timestamp.h"
#include "engine/flavour.h"
#include "engine/params.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "forge/quirks.h"
#include "ops/names.h"

/* The most pages that are read to filter or sort here. */
enum { MAX_PAGES = 40 };

const struct param param_issue_sort = {"sort",
                                       .choices = WORDS("latest", "oldest", "recentupdate", "leastupdate",
                                                        "mostcomment", "leastcomment", "nearduedate", "farduedate")};

/* In the order of the choices. */
static const struct order {
    const char *field;
    int64_t sign;
} orders[] = {{"created_at", -1}, {"created_at", 1}, {"updated_at", -1}, {"updated_at", 1},
              {"comments", -1},   {"comments", 1},   {"due_date", 1},    {"due_date", -1}};

struct query {
    struct names labels, milestones;
    struct listing listing;
    const struct order *order; /* when the sorting is done here */
    bool shows_sort_field;
    struct json *labels_seen; /* by a search */
    struct rows rows;
    struct rows *probes; /* one for each label, after a search that found nothing */
};

static void withhold(struct call *call, const char *name)
{
    json_set(call->wire, name, json_new(call->arena, JSON_NULL));
}

static void start_listing(struct call *call, struct query *query)
{
    query->listing = rest_listing(call);
    if (arg_is(call, "type", "all"))
        withhold(call, "type");
}

static void filter_here(struct call *call, struct query *query,
                        bool (*keep)(struct call *, void *, const struct json *))
{
    query->listing.filter = (struct row_filter){keep, query};
    query->listing.max_pages = MAX_PAGES;
    query->listing.request.fields |= view_field_named(tool_view(call->tool), STR("labels"));
}

static void send_labels(struct call *call, struct json *labels)
{
    json_set(call->wire, "labels", labels->count > 0 ? labels : json_new(call->arena, JSON_NULL));
}

/* The forge drops a name that has a comma or is the organisation's, and finds nothing for one that two labels share. */
static void choose_labels(struct call *call, struct query *query, struct json *labels)
{
    struct json *sent = json_new(call->arena, JSON_ARRAY);
    names_split(call, &query->labels, labels);
    json_each (item, labels) {
        const struct json *label = json_first(names_matching(call, &query->labels, item->text));
        if (!label)
            return;
        struct str name = json_get_str(label, "name");
        bool is_unique = names_count(&query->labels, name) == 1;
        if (!is_unique && !str_equal_nocase(name, item->text))
            call_fail(call, "Several labels are named %s, and a filter cannot tell them apart: give the name.",
                      quoted(call->arena, name));
        item->text = name;
        if (is_unique && !str_contains(name, ",") && !json_get(label, "organization"))
            json_append(sent, json_new_str(call->arena, name));
    }
    send_labels(call, sent);
    /* The API descriptions promise only "any of" for several names. */
    if (labels->count > 1 || sent->count == 0)
        filter_here(call, query, has_every_label);
}

static void choose_milestones(struct call *call, const struct names *known, struct json *milestones)
{
    struct json *sent = json_new(call->arena, JSON_ARRAY);
    names_split(call, known, milestones);
    for (const struct json *item = milestones->first; item && !call->outcome.error; item = item->next) {
        json_each (milestone, names_matching(call, known, item->text)) {
            /* The forge tries an id as a title first. */
            struct str id = json_get_str(milestone, "id");
            while (names_count(known, id) > 0)
                id = str_of(arena_printf(call->arena, "0%s", id.data));
            json_append(sent, json_new_str(call->arena, id));
        }
    }
    json_set(call->wire, "milestones", sent);
}

struct ranked {
    int64_t key, number;
    struct json *issue;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static struct ranked rank(const struct order *order, struct json *issue)
{
    const struct json *value = json_get(issue, order->field);
    int64_t key = json_int(value);
    if (json_is(value, JSON_STRING))
        timestamp_parse(value->text, &key);
    bool is_undated = !value && strcmp(order->field, "due_date") == 0;
    return (struct ranked){is_undated ? INT64_MAX : order->sign * MAX(key, 0),
                           order->sign * MAX(json_get_int(issue, "number"), 0), issue};
}

static struct next answer_sorted(struct call *call)
{
    const struct query *query = STATE_OF(call, struct query);
    if (query->rows.stopped)
        return call_fail(call,
                         "This server cannot sort issues, and more than %" PRId64
                         " pages of them are too many to sort here. Narrow the filters, or leave out \"sort\".",
                         query->rows.stopped);
    const struct json *issues = query->rows.json;
    struct ranked *ranked = ARENA_ARRAY(call->arena, struct ranked, issues->count + 1);
    size_t count = 0;
    json_each (issue, issues)
        ranked[count++] = rank(query->order, issue);
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    struct json *sorted = json_new(call->arena, JSON_ARRAY);
    for (size_t i = 0; i < count; i++) {
        if (!query->shows_sort_field)
            json_remove(ranked[i].issue, query->order->field);
        json_append(sorted, ranked[i].issue);
    }
    reply_open(call);
    reply_add_page_of(call, json_to_lines(call->arena, sorted));
    return reply_close(call);
}

static struct next sort_here(struct call *call, struct query *query)
{
    struct listing *listing = &query->listing;
    size_t choice = 0;
    while (!arg_is(call, "sort", param_issue_sort.choices[choice]))
        choice++;
    query->order = &orders[choice];
    field_set field = view_field_named(tool_view(call->tool), str_of(query->order->field));
    query->shows_sort_field = listing->request.fields & field;
    listing->request.fields |= field;
    listing->skip = listing->take = 0;
    listing->max_bytes = 0;
    listing->max_pages = MAX_PAGES;
    withhold(call, "sort");
    call_list(call, listing, &query->rows);
    return then(answer_sorted);
}

static bool wants_other_order(const struct call *call)
{
    return arg(call, "sort") && !arg_is(call, "sort", "latest");
}

static struct next list_resolved(struct call *call)
{
    struct query *query = STATE_OF(call, struct query);
    start_listing(call, query);
    if (query->labels.rows)
        choose_labels(call, query, arg(call, "labels"));
    if (query->milestones.rows)
        choose_milestones(call, &query->milestones, arg(call, "milestones"));
    if (call->outcome.error)
        return done();

    return wants_other_order(call) && forge_has_quirk(call->forge, QUIRK_CANNOT_SORT_ISSUES)
               ? sort_here(call, query)
               : rest_list(call, &query->listing);
}

struct next issues_list(struct call *call)
{
    struct query *query = CALL_STATE(call, struct query);
    if (arg(call, "labels"))
        call_read_labels(call, &query->labels);
    if (arg(call, "milestones"))
        call_read_milestones(call, &query->milestones);
    if (wants_other_order(call))
        call_learn_flavour(call);
    return then(list_resolved);
}

static bool keep_found(struct call *call, void *context, const struct json *issue)
{
    struct query *query = context;

    json_each (label, json_get(issue, "labels"))
        if (!name_among(query->labels_seen, label->text, str_equal))
            json_append(query->labels_seen, json_new_str(call->arena, label->text));
    return has_every_label(call, NULL, issue);
}

static struct next answer_found(struct call *call)
{
    const struct query *query = STATE_OF(call, struct query);
    const struct rows *probe = query->probes;
    json_each (label, probe ? arg(call, "labels") : NULL) {
        const struct json *witness = json_first(probe++->json);
        struct suggestion suggestion = {.given = label->text};
        json_each (seen, query->labels_seen)
            suggest_offer(&suggestion, seen->text);
        bool is_unknown = witness && !name_among(json_get(witness, "labels"), label->text, str_equal);
        if ((is_unknown || suggestion.count > 0) && !name_among(query->labels_seen, label->text, str_equal))
            return call_fail(call, "None of the issues %s has a label spelt %s.%s",
                             query->rows.stopped ? "read before the search was stopped"
                                                 : "that match the other filters",
                             quoted(call->arena, label->text), suggest_sentence(call->arena, &suggestion));
    }
    reply_open(call);
    reply_add_page(call, &query->rows);
    return reply_close(call);
}

/* No list holds every repository's labels. But the forge ignores a name that it does not know, so a search by that
 * alone finds an issue without it. */
static struct next probe_labels(struct call *call)
{
    struct query *query = STATE_OF(call, struct query);
    const struct json *labels = arg(call, "labels");
    if (!labels || query->rows.count > 0)
        return then(answer_found);
    struct rows *probe = query->probes = ARENA_ARRAY(call->arena, struct rows, labels->count);
    json_each (label, labels)
        call_list(call,
                  &(struct listing){{ENDPOINT_SEARCH_BY_LABEL, VARS({"label", label->text.data}),
                                     .fields = fields_named(ENDPOINT_SEARCH_BY_LABEL, WORDS("labels"))},
                                    .take = 1},
                  probe++);
    return then(answer_found);
}

struct next issues_search(struct call *call)
{
    struct query *query = CALL_STATE(call, struct query);
    param_each (param, call->tool->optional)
        if (param->type == PARAM_BOOLEAN && arg_bool(call, param->name) && !policy_token(call))
            return call_fail(call, "The filter \"%s\" needs a token, and the connection has none.", param->name);
    start_listing(call, query);
    /* The forge gives the issues with any of the names that it knows, and every issue when it knows none. */
    struct json *sent = json_new(call->arena, JSON_ARRAY);
    json_each (label, arg(call, "labels"))
        if (!str_contains(label->text, ","))
            json_append(sent, json_copy(call->arena, label));
    send_labels(call, sent);
    query->labels_seen = json_new(call->arena, JSON_ARRAY);
    if (arg(call, "labels"))
        filter_here(call, query, keep_found);
    call_list(call, &query->listing, &query->rows);
    return then(probe_labels);
}
