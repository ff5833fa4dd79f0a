/*  ask for each commit's pull request -------+--> ask for that of each one's merge --> take the answers
 *  read the history until it has them all ---+ */
#include "tools/code/commit_pulls.h"

#include "engine/fan_out.h"
#include "ops/history.h"

struct lookup {
    const char *sha;
    struct response pull;
    bool is_in_history; /* as far as that has been read */
};

struct search {
    const char *head;
    struct commit_pull *commits;
    size_t count;
    bool has_all;
    struct rows history;
    struct lookup *lookups; /* one for each commit, and then one for each merge */
    size_t lookup_count;
    const struct lookup **of_merge; /* for each commit */
};

static void look_up(struct call *worker, void *lookups, size_t index)
{
    struct lookup *lookup = (struct lookup *)lookups + index;
    call_fetch(worker,
               &(struct request){ENDPOINT_PULL_OF_COMMIT, VARS({"sha", lookup->sha}), .optional = true,
                                 .tolerate = HTTP_STATUS_NOT_FOUND},
               &lookup->pull);
}

static struct next take_answers(struct call *call)
{
    const struct search *search = STATE_OF(call, struct search);
    /* Only a lack of permission leaves the rest of the answer standing. */
    for (size_t i = 0; i < search->lookup_count; i++)
        if (search->lookups[i].pull.outcome.error && search->lookups[i].pull.outcome.status != HTTP_STATUS_FORBIDDEN)
            return call_fail_with(call, &search->lookups[i].pull.outcome);
    for (size_t i = 0; i < search->count; i++) {
        struct commit_pull *commit = &search->commits[i];
        const struct response *own = &search->lookups[i].pull,
                              *merge = search->of_merge[i] ? &search->of_merge[i]->pull : NULL;
        commit->number = json_get_int(own->json || !merge ? own->json : merge->json, "number");
        commit->is_unsure = !commit->number && (!merge || own->outcome.error || merge->outcome.error);
    }
    return done();
}

/* Returns, for each commit of the index, the oldest commit on the head's line of first parents that contains it. */
static const char **find_merges(struct arena *arena, const struct commit_index *index, const char *head)
{
    const char **merges = ARENA_ARRAY(arena, const char *, index->count + 1);
    size_t *stack = ARENA_ARRAY(arena, size_t, index->count + 1), depth = 0;
    for (const struct json **at = commit_index_find(index, str_of(head)); at && !merges[at - index->rows];
         at = commit_index_find(index, json_text(json_first(json_get(*at, "parents"))))) {
        merges[at - index->rows] = json_get_cstr(*at, "sha");
        stack[depth++] = (size_t)(at - index->rows);
    }
    while (depth > 0) {
        size_t child = stack[--depth];
        json_each (parent, json_get(index->rows[child], "parents")) {
            const struct json **at = commit_index_find(index, parent->text);
            if (at && !merges[at - index->rows]) {
                merges[at - index->rows] = merges[child];
                stack[depth++] = (size_t)(at - index->rows);
            }
        }
    }
    return merges;
}

static const struct lookup *lookup_for(struct search *search, const char *sha)
{
    struct lookup *lookup = search->lookups;
    for (; lookup < search->lookups + search->lookup_count; lookup++)
        if (strcmp(lookup->sha, sha) == 0)
            return lookup;
    search->lookup_count++;
    lookup->sha = sha;
    return lookup;
}

static struct next ask_for_merges(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    struct commit_index index = commit_index_of(call->arena, search->history.json);
    const char **merges = find_merges(call->arena, &index, search->head);
    for (size_t i = 0; i < search->count; i++) {
        const struct json **at = commit_index_find(&index, str_of(search->commits[i].sha));
        if (at && merges[at - index.rows] && !search->lookups[i].pull.json)
            search->of_merge[i] = lookup_for(search, merges[at - index.rows]);
    }
    call_fan_out(call, search->lookup_count - search->count, FAN_OUT_WIDTH, look_up, search->lookups + search->count);
    return then(take_answers);
}

static bool note_commit(struct call *call, void *context, const struct json *row)
{
    (void)call;
    struct search *search = context;
    struct str sha = json_get_str(row, "sha");
    search->has_all = true;
    for (size_t i = 0; i < search->count; i++) {
        search->lookups[i].is_in_history |= str_is(sha, search->commits[i].sha);
        search->has_all &= search->lookups[i].is_in_history;
    }
    return true;
}

static struct next ask_for_commits(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    search->lookups = ARENA_ARRAY(call->arena, struct lookup, 2 * search->count);
    search->of_merge = ARENA_ARRAY(call->arena, const struct lookup *, search->count);
    for (; search->lookup_count < search->count; search->lookup_count++)
        search->lookups[search->lookup_count].sha = search->commits[search->lookup_count].sha;
    call_fan_out(call, search->count, FAN_OUT_WIDTH, look_up, search->lookups);
    call_list(call,
              &(struct listing){{ENDPOINT_COMMITS, VARS({"sha", search->head}),
                                 .fields = fields_named(ENDPOINT_COMMITS, WORDS("sha", "parents"))},
                                .take = COMMIT_PULLS_MAX_HISTORY,
                                .filter = {note_commit, search},
                                .has_enough = &search->has_all},
              &search->history);
    return then(ask_for_merges);
}

void call_find_pulls(struct call *call, const char *head, struct commit_pull *commits, size_t count)
{
    if (count > 0)
        call_spawn(call, ask_for_commits, ARENA_MAKE(call->arena, struct search, head, commits, count), NULL);
}
