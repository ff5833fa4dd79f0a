#include "tools/issues/order.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "forge/quirks.h"

const struct param param_issue_sort = {"sort", .choices = WORDS("latest", "oldest", "recentupdate", "leastupdate",
                                                                "mostcomment", "leastcomment", "nearduedate",
                                                                "farduedate", "relevance")};

/* In the order of the choices. */
static const struct order {
    const char *field;
    int64_t sign;
} orders[] = {{"created_at", -1}, {"created_at", 1}, {"updated_at", -1},
              {"updated_at", 1},  {"comments", -1},  {"comments", 1},
              {"due_date", 1},    {"due_date", -1},  {NULL}};

static const struct order *order_of(const struct call *call)
{
    size_t choice = 0;
    while (!arg_is(call, "sort", param_issue_sort.choices[choice]))
        choice++;
    return &orders[choice];
}

const char *order_field(const struct call *call)
{
    return order_of(call)->field;
}

static bool goes_by_due_date(const struct order *order)
{
    return str_is(str_of(order->field), "due_date");
}

bool order_is_ours(const struct call *call)
{
    return arg(call, "sort") && !arg_is(call, "sort", "latest") &&
           (forge_has_quirk(call->forge, QUIRK_CANNOT_SORT_ISSUES) ||
            (goes_by_due_date(order_of(call)) && forge_has_quirk(call->forge, QUIRK_SORTS_BY_MILESTONE_DATE)));
}

struct ranked {
    int64_t key, number;
    struct json *issue;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->number, b->number);
}

static struct ranked rank(const struct order *order, struct json *issue)
{
    const struct json *value = json_get(issue, order->field);
    int64_t key = json_int(value);
    if (json_is(value, JSON_STRING))
        timestamp_parse(value->text, &key);
    return (struct ranked){!value && goes_by_due_date(order) ? INT64_MAX : order->sign * MAX(key, 0),
                           order->sign * MAX(json_get_int(issue, "number"), 0), issue};
}

struct str order_issues(struct call *call, struct json *issues, bool keeps_field)
{
    const struct order *order = order_of(call);
    struct ranked *ranked = ARENA_ARRAY(call->arena, struct ranked, issues->count + 1);
    size_t count = 0;
    json_each (issue, issues)
        ranked[count++] = rank(order, issue);
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    struct json *sorted = json_new(call->arena, JSON_ARRAY);
    for (size_t i = 0; i < count; i++) {
        if (!keeps_field)
            json_remove(ranked[i].issue, order->field);
        json_append(sorted, ranked[i].issue);
    }
    return json_to_lines(call->arena, sorted);
}
