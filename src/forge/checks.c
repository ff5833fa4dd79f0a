#include "forge/checks.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "forge/endpoint.h"

static bool is_unfinished(const char *word)
{
    return words_contain(WORDS("queued", "waiting", "in_progress"), word);
}

struct state state_named(const char *word)
{
    return (struct state){word, is_unfinished(word) || strcmp(word, "stale") == 0  ? BUCKET_PENDING
                                : strcmp(word, "success") == 0                     ? BUCKET_PASS
                                : words_contain(WORDS("skipped", "neutral"), word) ? BUCKET_SKIPPING
                                : strcmp(word, "cancelled") == 0                   ? BUCKET_CANCEL
                                                                                   : BUCKET_FAIL};
}

void state_set(struct arena *arena, struct json *row, const char *word)
{
    row_set(arena, row, "status", is_unfinished(word) ? word : "completed");
    if (!is_unfinished(word))
        row_set(arena, row, "conclusion", word);
}

const char *state_word(const struct json *row)
{
    bool finished = str_is(json_get_str(row, "status"), "completed");
    const char *word = json_get_cstr(row, finished ? "conclusion" : "status");
    return word ? word : "unknown";
}

static const char *text_or_empty(const struct json *row, const char *key)
{
    return json_get_str(row, key).data;
}

static struct state state_of(const struct json *row)
{
    struct state state = state_named(state_word(row));
    if (!str_is(json_get_str(row, "status"), "completed"))
        state.bucket = BUCKET_PENDING;
    return state;
}

struct run run_from_row(struct arena *arena, const struct json *row)
{
    struct run run = {
        .id = json_get_int(row, json_get(row, "name") ? "run_id" : "id"),
        .number = json_get_int(row, "run_number"),
        .workflow = text_or_empty(row, "workflow"),
        .event = text_or_empty(row, "event"),
        .branch = text_or_empty(row, "head_branch"),
        .sha = text_or_empty(row, "head_sha"),
        .url = text_or_empty(row, "html_url"),
        .description = text_or_empty(row, "description"),
        .started_at = text_or_empty(row, "started_at"),
        .completed_at = text_or_empty(row, "completed_at"),
        .state = state_of(row),
        .job = json_get_cstr(row, "name"),
        .series = json_get_cstr(row, "series"),
        .is_aside = json_get_bool(row, "is_aside"),
        .is_elsewhere = json_get_bool(row, "elsewhere"),
        .suite = json_get_int(row, "suite"),
        .row = row,
    };
    if (!run.series)
        run.series =
            arena_printf(arena, "%s\n%s\n%s\n%s", run.workflow, run.event, run.branch, text_or_empty(row, "name"));
    return run;
}

static int by_series_then_place(const void *left, const void *right)
{
    const struct run *a = *(const struct run *const *)left, *b = *(const struct run *const *)right;
    int order = strcmp(a->series, b->series);
    return order ? order : COMPARE(a, b);
}

/* Two started jobs of one run and name are attempts at one job, unless they ran at the same time. */
static bool ran_side_by_side(const struct run *earlier, const struct run *later)
{
    int64_t ended, began;
    return earlier->job && earlier->number == later->number &&
           (earlier->state.bucket == BUCKET_PENDING ||
            (timestamp_parse(str_of(earlier->completed_at), &ended) &&
             timestamp_parse(str_of(later->started_at), &began) && began <= ended));
}

struct run_list runs_from_rows(struct arena *arena, const struct json *rows)
{
    struct run_list runs = {ARENA_ARRAY(arena, struct run, json_count(rows) + 1)};
    struct run **sorted = ARENA_ARRAY(arena, struct run *, json_count(rows) + 1);
    json_each (row, rows) {
        sorted[runs.count] = &runs.items[runs.count];
        runs.items[runs.count++] = run_from_row(arena, row);
    }
    qsort((void *)sorted, runs.count, sizeof(struct run *), by_series_then_place);
    for (size_t i = 1; i < runs.count; i++)
        sorted[i]->is_replaced = strcmp(sorted[i]->series, sorted[i - 1]->series) == 0 &&
                                 (sorted[i - 1]->is_replaced || !ran_side_by_side(sorted[i], sorted[i - 1]));
    return runs;
}

bool run_ids_add(struct run_ids *ids, int64_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == id)
            return false;
    ids->overflowed |= ids->count == COUNT_OF(ids->items);
    if (!ids->overflowed)
        ids->items[ids->count++] = id;
    return !ids->overflowed;
}

void checks_add(struct arena *arena, struct check_list *checks, struct check check)
{
    if (checks->count == checks->capacity) {
        checks->capacity = MAX(2 * checks->capacity, 8);
        struct check *items = ARENA_ARRAY(arena, struct check, checks->capacity);
        checks->items = checks->count ? memcpy(items, checks->items, checks->count * sizeof *items) : items;
    }
    checks->items[checks->count++] = check;
}

struct check check_from_row(const struct json *row)
{
    return (struct check){
        .name = text_or_empty(row, "name"),
        .context = text_or_empty(row, "name"),
        .series = text_or_empty(row, json_get(row, "series") ? "series" : "id"),
        .id = json_get_int(row, "id"),
        .state = state_of(row),
        .may_fail = json_get_bool(row, "allow_failure"),
        .description = text_or_empty(row, "description"),
        .url = text_or_empty(row, "html_url"),
        .completed_at = text_or_empty(row, "completed_at"),
        .job_id = json_get_int(row, "job_id"),
        .run_id = json_get_int(row, "run_id"),
        .link_run = json_get_int(row, "link_run"),
        .link_job = json_get_int(row, "link_job"),
        .link_workflow = json_get_int(row, "link_workflow"),
        .suite = json_get_int(row, "suite"),
        .summary = text_or_empty(row, "summary"),
        .has_annotations = json_get_int(row, "annotations") > 0,
    };
}

struct check check_from_job(const struct json *row)
{
    struct check check = check_from_row(row);
    check.job_id = check.id;
    return check;
}

struct check check_from_run(struct arena *arena, const struct run *run)
{
    const char *name = *run->event ? arena_printf(arena, "%s%s%s (%s)", run->workflow, run->job ? " / " : "",
                                                  run->job ? run->job : "", run->event)
                                   : arena_printf(arena, "run %s", text_or_empty(run->row, "run_number"));
    return (struct check){
        .name = name,
        .context = "",
        .series = arena_printf(arena, "%s\n%s\n%s", run->series, text_or_empty(run->row, "run_number"),
                               run->job ? run->state.word : ""),
        .id = run->id,
        .state = run->state,
        .description = run->description,
        .url = run->url,
        .completed_at = run->completed_at,
        .run_id = run->is_elsewhere ? 0 : run->id,
        .summary = "",
    };
}

bool status_names_job(const struct check *status, const char *job)
{
    const char *event = strrchr(status->name, '(');
    struct str name = str_head(str_of(status->name), event ? (size_t)(event - status->name) : 0);
    return str_take_suffix(&name, " ") && str_take_suffix(&name, job) && str_ends(name, "/ ");
}

bool run_needs_own_check(const struct run *run, const size_t jobs_in[BUCKET_COUNT])
{
    enum bucket own = run->state.bucket;
    return own != BUCKET_PASS && own != BUCKET_SKIPPING && jobs_in[own] == 0 &&
           (own == BUCKET_PENDING || jobs_in[BUCKET_FAIL] == 0);
}
