/*  list_issues:    read labels and milestones --> (look up the words) --> list --> (sort here) --> answer
 *  search_issues:  (look up the words) --> list --> (after an empty result, see whether each label exists) --> answer
 */
#include "tools/issues/queries.h"

#include <inttypes.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/flavour.h"
#include "engine/params.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/names.h"
#include "tools/issues/order.h"
#include "tools/issues/words.h"

/* The most pages that are read to filter or sort here. */
enum { MAX_PAGES = 40 };

struct query {
    struct names labels, milestones;
    struct listing listing;
    struct var vars[2]; /* of the listing */
    struct word_search search;
    bool checks_labels, checks_words; /* here, in each row */
    bool shows_sort_field;
    struct json *labels_seen; /* by a search */
    struct rows rows;
    struct rows *probes; /* one for each label, after a search that found nothing */
};

/* Keeps an argument out of the request. */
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

static bool is_wanted(struct call *call, void *context, const struct json *issue)
{
    struct query *query = context;
    json_each (label, query->labels_seen ? json_get(issue, "labels") : NULL)
        if (!name_among(query->labels_seen, label->text, str_equal))
            json_append(query->labels_seen, json_new_str(call->arena, label->text));
    return (!query->checks_labels || has_every_label(call, NULL, issue)) &&
           !(arg_bool(call, "unlabelled") && json_get(issue, "labels")) &&
           (!query->checks_words || word_search_finds(&query->search, issue));
}

/* Adds to the listing what the forge does not do: the rest of the words, and filters by label. */
static void add_own_filters(struct call *call, struct query *query)
{
    field_set fields = arg(call, "q") ? word_search_fields(call, &query->search) : 0;
    query->checks_words = fields != 0;
    query->vars[0] = (struct var){"q", arg(call, "q") ? query->search.rarest->query : NULL};
    query->listing.request.vars = query->vars;
    if (query->checks_labels || arg_bool(call, "unlabelled"))
        fields |= fields_named(call->tool->endpoint, WORDS("labels"));
    if (fields) {
        query->listing.filter = (struct row_filter){is_wanted, query, fields};
        query->listing.max_pages = MAX_PAGES;
    }
}

static void open_reply(struct call *call, const struct query *query)
{
    struct buf *out = reply_open(call);
    if (query->rows.count == 0)
        json_put_cstr(out, "unknown_label", labels_doubt(call, &query->labels));
    if (query->search.unsure)
        json_put_cstr(out, "not_searched",
                      arena_printf(call->arena,
                                   "Too many issues have %s to look for it in comments. Leave it out to see more.",
                                   quoted(call->arena, query->search.unsure->text)));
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
    labels_assume(call, &query->labels, labels);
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
    query->checks_labels = labels->count > 1 || sent->count == 0;
}

static void choose_milestones(struct call *call, const struct names *known, struct json *milestones)
{
    struct json *sent = json_new(call->arena, JSON_ARRAY);
    names_split(call, known, milestones);
    for (const struct json *item = milestones->first; item && !call->outcome.error; item = item->next) {
        json_each (milestone, names_matching(call, known, item->text))
            json_append(sent, json_new_str(call->arena, str_of(names_distinct_id(call, known, milestone))));
    }
    json_set(call->wire, "milestones", sent);
}

static struct next answer_sorted(struct call *call)
{
    const struct query *query = STATE_OF(call, struct query);
    if (query->rows.stopped)
        return call_fail(call,
                         "This server cannot sort issues that way, and more than %" PRId64
                         " pages of them are too many to sort here. Narrow the filters, or leave out \"sort\".",
                         query->rows.stopped);
    open_reply(call, query);
    return reply_page_of(call, order_issues(call, query->rows.json, query->shows_sort_field));
}

static struct next sort_here(struct call *call, struct query *query)
{
    struct listing *listing = &query->listing;
    field_set field = fields_named(ENDPOINT_ISSUES, WORDS(order_field(call)));
    query->shows_sort_field = listing->request.fields & field;
    listing->request.fields |= field;
    listing->skip = listing->take = 0;
    listing->max_bytes = 0;
    listing->max_pages = MAX_PAGES;
    call_list(call, listing, &query->rows);
    return then(answer_sorted);
}

static struct next answer_listed(struct call *call)
{
    const struct query *query = STATE_OF(call, struct query);
    open_reply(call, query);
    return reply_page(call, &query->rows);
}

static struct next list_found(struct call *call)
{
    struct query *query = STATE_OF(call, struct query);
    add_own_filters(call, query);
    if (order_is_ours(call))
        return sort_here(call, query);
    query->listing.text_only = true;
    call_list(call, &query->listing, &query->rows);
    return then(answer_listed);
}

static struct next list_resolved(struct call *call)
{
    struct query *query = STATE_OF(call, struct query);
    start_listing(call, query);
    if (query->labels.rows)
        choose_labels(call, query, arg(call, "labels"));
    if (query->milestones.rows)
        choose_milestones(call, &query->milestones, arg(call, "milestones"));
    if (order_is_ours(call) && !order_field(call))
        return call_fail(call, "This server cannot rank issues by relevance. Leave out \"sort\", or choose another.");
    if (order_is_ours(call))
        withhold(call, "sort");
    if (arg(call, "q") && !call->outcome.error)
        call_search_words(call, &query->search);
    return then(list_found);
}

struct next issues_list(struct call *call)
{
    struct query *query = CALL_STATE(call, struct query);
    if (arg(call, "labels") && arg_bool(call, "unlabelled"))
        return call_fail(call, "No issue has a label and is unlabelled: give \"labels\" or \"unlabelled\", not both.");
    if (arg(call, "labels"))
        call_read_labels(call, &query->labels);
    if (arg(call, "milestones"))
        call_read_milestones(call, &query->milestones);
    if (arg(call, "sort") && !arg_is(call, "sort", "latest"))
        call_learn_flavour(call);
    return then(list_resolved);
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
    return answer_listed(call);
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

static struct next search_found(struct call *call)
{
    struct query *query = STATE_OF(call, struct query);
    add_own_filters(call, query);
    query->listing.text_only = true;
    call_list(call, &query->listing, &query->rows);
    return then(probe_labels);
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
    query->checks_labels = arg(call, "labels") != NULL;
    query->labels_seen = query->checks_labels ? json_new(call->arena, JSON_ARRAY) : NULL;
    if (arg(call, "q"))
        call_search_words(call, &query->search);
    return then(search_found);
}
