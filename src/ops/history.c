/*  list the commits that each side has and the other lacks --+--> (one side has none) it is the merge base
 *                                                            +--> find the parents of head's commits that base has too
 *                                                                     --> (several) choose the latest */
#include "ops/history.h"

#include <stdlib.h>

#include "engine/fan_out.h"
#include "ops/trees.h"

enum { MAX_PAGES = 100 };

/* A common ancestor, and the commits of base that came after it. */
struct candidate {
    const char *sha;
    struct rows later;
};

struct search {
    const char *base, *head, **sha;
    struct rows ahead, behind;
    struct candidate *candidates;
    size_t count;
};

static int compare_with_row(const void *sha, const void *row)
{
    return path_compare(*(const struct str *)sha, json_get_str(*(const struct json *const *)row, "sha"));
}

static int compare_rows(const void *a, const void *b)
{
    struct str sha = json_get_str(*(const struct json *const *)a, "sha");
    return compare_with_row(&sha, b);
}

struct commit_index commit_index_of(struct arena *arena, const struct json *rows)
{
    struct commit_index index = {ARENA_ARRAY(arena, const struct json *, json_count(rows) + 1)};
    json_each (row, rows)
        index.rows[index.count++] = row;
    qsort(index.rows, index.count, sizeof *index.rows, compare_rows);
    return index;
}

const struct json **commit_index_find(const struct commit_index *index, struct str sha)
{
    return bsearch(&sha, index->rows, index->count, sizeof *index->rows, compare_with_row);
}

/* With `take` 1, only to count them. */
static void list_between(struct call *call, const char *base, const char *head, int64_t take, struct rows *rows)
{
    call_list(call,
              &(struct listing){{ENDPOINT_COMMITS_BETWEEN, VARS({"base", base}, {"head", head}),
                                 .fields = fields_named(ENDPOINT_COMMITS_BETWEEN, WORDS("sha", "parents"))},
                                .take = take,
                                .max_pages = MAX_PAGES},
              rows);
}

static void count_later(struct call *worker, void *context, size_t index)
{
    const struct search *search = context;
    list_between(worker, search->candidates[index].sha, search->base, 1, &search->candidates[index].later);
}

/* The candidate after which base has the fewest commits cannot be an ancestor of another candidate. */
static struct next choose_latest(struct call *call)
{
    const struct search *search = STATE_OF(call, struct search);
    const struct candidate *best = search->candidates;
    for (size_t i = 1; i < search->count; i++)
        best = search->candidates[i].later.total < best->later.total ? &search->candidates[i] : best;
    *search->sha = best->sha;
    return done();
}

/* A parent of one of head's own commits that is not itself one of them must be in base too. */
static struct next find_candidates(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    struct commit_index own = commit_index_of(call->arena, search->ahead.json);
    struct json *shared = json_new(call->arena, JSON_OBJECT);
    json_each (commit, search->ahead.json)
        json_each (parent, json_get(commit, "parents"))
            if (!commit_index_find(&own, parent->text))
                json_set(shared, parent->text.data, json_new(call->arena, JSON_NULL));
    search->candidates = ARENA_ARRAY(call->arena, struct candidate, shared->count + 1);
    json_each (parent, shared)
        search->candidates[search->count++].sha = parent->key.data;
    call_fan_out(call, search->count > 1 ? search->count : 0, FAN_OUT_WIDTH, count_later, search);
    return then(choose_latest);
}

static struct next check_containment(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    if (search->ahead.count == 0 || search->behind.count == 0) {
        *search->sha = search->ahead.count == 0 ? search->head : search->base;
        return done();
    }
    if (search->ahead.more)
        list_between(call, search->base, search->head, 0, &search->ahead);
    return then(find_candidates);
}

static struct next list_both_ways(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    list_between(call, search->base, search->head, call->forge->page_cap, &search->ahead);
    list_between(call, search->head, search->base, 1, &search->behind);
    return then(check_containment);
}

void call_find_merge_base(struct call *call, const char *base, const char *head, const char **sha)
{
    call_spawn(call, list_both_ways, ARENA_MAKE(call->arena, struct search, base, head, sha), NULL);
}

void call_find_fork_point(struct call *call, const char *base, struct json *ahead, const char **sha)
{
    call_spawn(call, find_candidates, ARENA_MAKE(call->arena, struct search, base, .sha = sha, .ahead.json = ahead),
               NULL);
}
