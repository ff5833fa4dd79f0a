/*  list both trees whole --+-------------------------------------------------------------+--> pair moved files
 *                          +--> (too large) list the directories that differ, by level --+ */
#include "ops/tree_changes.h"

#include <stdlib.h>

#include "base/array.h"
#include "engine/fan_out.h"

enum { MAX_DIRECTORIES = 2000, ENTRIES_PER_SLICE = 2000 };

/* Two trees at one path, of which one may be absent. */
struct directory {
    struct comparison *comparison;
    const char *prefix; /* the path and a slash; empty for the root */
    const char *shas[2];
    bool recursive;
    struct rows rows[2];
    struct buf *entries[2]; /* arrays of struct tree_entry, while it is being compared */
    const struct tree_entry *next[2];
};

struct comparison {
    struct arena *arena;
    struct tree_changes *result;
    struct buf *changes;    /* an array of struct tree_change */
    struct buf *next_level; /* an array of struct directory */
    size_t directories_read;
};

static void add_difference(const struct directory *directory, struct tree_entry sides[2])
{
    struct comparison *comparison = directory->comparison;
    const char *path = arena_printf(comparison->arena, "%s%s", directory->prefix, sides[!sides[0].kind].path.data);
    const char *subtrees[2] = {0};
    for (int i = 0; i < 2; i++) {
        sides[i].path = str_of(path);
        sides[i].sha = arena_cstr(comparison->arena, str_of(sides[i].sha));
        if (sides[i].kind == ENTRY_DIRECTORY) {
            subtrees[i] = sides[i].sha;
            sides[i] = (struct tree_entry){str_of(path)};
        }
    }
    /* A directory that only one side has is listed whole, since all that is in it has changed. */
    if (!directory->recursive && (subtrees[0] || subtrees[1]))
        ARRAY_PUSH(comparison->next_level, struct directory, comparison, arena_printf(comparison->arena, "%s/", path),
                   {subtrees[0], subtrees[1]}, .recursive = !subtrees[0] || !subtrees[1]);
    if (sides[0].kind || sides[1].kind)
        ARRAY_PUSH(comparison->changes, struct tree_change, sides[0], sides[1]);
}

static int compare_entries(const void *a, const void *b)
{
    return path_compare(((const struct tree_entry *)a)->path, ((const struct tree_entry *)b)->path);
}

/* Takes what it needs from each row as it arrives, so that none has to be kept. */
static bool note_row(struct call *call, void *entries, const struct json *row)
{
    struct tree_entry entry = {arena_str(call->arena, json_get_str(row, "path"))};
    tree_entry_read(call->arena, &entry, row);
    buf_add(entries, (struct str){(const char *)&entry, sizeof entry});
    return false;
}

/* They end in an absent one. A page that broke off and was read again has delivered some rows twice. */
static const struct tree_entry *sorted_entries(struct buf *entries)
{
    struct tree_entry *items = ARRAY_ITEMS(entries, struct tree_entry);
    size_t count = ARRAY_COUNT(entries, struct tree_entry), kept = 0;
    qsort(items, count, sizeof *items, compare_entries);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || !str_equal(items[i].path, items[kept - 1].path))
            items[kept++] = items[i];
    entries->len = kept * sizeof *items;
    ARRAY_PUSH(entries, struct tree_entry, .kind = ENTRY_ABSENT);
    return ARRAY_ITEMS(entries, struct tree_entry);
}

static struct next compare_slice(struct call *call)
{
    struct directory *directory = STATE_OF(call, struct directory);
    const struct tree_entry **next = directory->next;
    for (int count = 0; next[0]->kind || next[1]->kind; count++) {
        if (count == ENTRIES_PER_SLICE)
            return call_yield(call, compare_slice);
        int order = !next[0]->kind ? 1 : !next[1]->kind ? -1 : compare_entries(next[0], next[1]);
        struct tree_entry sides[2] = {0};
        if (order <= 0)
            sides[0] = *next[0]++;
        if (order >= 0)
            sides[1] = *next[1]++;
        if (!tree_entries_equal(&sides[0], &sides[1]))
            add_difference(directory, sides);
    }
    if (ARRAY_COUNT(directory->comparison->changes, struct tree_change) > TREE_CHANGES_MAX)
        return call_fail(call, "The commits differ in more than %d files. Compare them with git.", TREE_CHANGES_MAX);
    return done();
}

static struct next sort_entries(struct call *call)
{
    struct directory *directory = STATE_OF(call, struct directory);
    struct comparison *comparison = directory->comparison;
    if (directory->rows[0].stopped || directory->rows[1].stopped) {
        ARRAY_PUSH(comparison->next_level, struct directory, comparison, "", {directory->shas[0], directory->shas[1]});
        return done();
    }
    for (int i = 0; i < 2; i++)
        directory->next[i] = sorted_entries(directory->entries[i]);
    return call_yield(call, compare_slice);
}

/* The whole of both commits is asked for first, and given up if it has more than one page. */
static struct next list_both(struct call *call)
{
    struct directory *directory = STATE_OF(call, struct directory);
    bool is_trial = directory->recursive && !*directory->prefix;
    for (int i = 0; i < 2; i++) {
        directory->entries[i] = arena_buf(call->arena);
        if (directory->shas[i])
            call_list(call,
                      &(struct listing){{ENDPOINT_TREE, VARS({"tree", directory->shas[i]},
                                                             {"whole", directory->recursive ? "true" : NULL})},
                                        .filter = {note_row, directory->entries[i]},
                                        .max_pages = is_trial ? 1 : TREE_CHANGES_MAX / 1000 * 2,
                                        .may_stop = is_trial},
                      &directory->rows[i]);
    }
    return then(sort_entries);
}

static void compare_directory(struct call *worker, void *directories, size_t index)
{
    call_round(worker, list_both, (struct directory *)directories + index, NULL);
}

static const struct tree_entry *present_side(const struct tree_change *change)
{
    return change->after.kind ? &change->after : &change->before;
}

/* Puts the deletions of each content before its additions. */
static int compare_by_content(const void *left, const void *right)
{
    const struct tree_change *a = left, *b = right;
    int order = strcmp(present_side(a)->sha, present_side(b)->sha);
    order = order ? order : (a->after.kind != ENTRY_ABSENT) - (b->after.kind != ENTRY_ABSENT);
    order = order ? order : (a->before.kind != ENTRY_ABSENT) - (b->before.kind != ENTRY_ABSENT);
    return order ? order : compare_entries(&a->after, &b->after);
}

static int compare_by_path(const void *a, const void *b)
{
    return compare_entries(&((const struct tree_change *)a)->after, &((const struct tree_change *)b)->after);
}

static struct next sort_changes(struct call *call)
{
    const struct tree_changes *result = STATE_OF(call, struct comparison)->result;
    qsort(result->items, result->count, sizeof *result->items, compare_by_path);
    return done();
}

/* Joins each addition with a deletion of the same content, if one is left. Empty files are never paired. */
static struct next pair_moves(struct call *call)
{
    const struct comparison *comparison = STATE_OF(call, struct comparison);
    struct tree_change *items = ARRAY_ITEMS(comparison->changes, struct tree_change);
    size_t count = ARRAY_COUNT(comparison->changes, struct tree_change), kept = 0;
    qsort(items, count, sizeof *items, compare_by_content);
    for (size_t i = 0, deletion = 0; i < count; i++) {
        while (deletion < kept &&
               (items[deletion].after.kind || strcmp(items[deletion].before.sha, present_side(&items[i])->sha) != 0))
            deletion++;
        if (deletion < kept && !items[i].before.kind && items[i].after.size > 0)
            items[deletion].after = items[i].after;
        else
            items[kept++] = items[i];
    }
    *comparison->result = (struct tree_changes){items, kept};
    return call_yield(call, sort_changes);
}

static struct next read_level(struct call *call)
{
    struct comparison *comparison = STATE_OF(call, struct comparison);
    size_t count = ARRAY_COUNT(comparison->next_level, struct directory);
    if (count == 0)
        return call_yield(call, pair_moves);
    if ((comparison->directories_read += count) > MAX_DIRECTORIES)
        return call_fail(call, "The commits differ in more than %d directories. Compare them with git.",
                         MAX_DIRECTORIES);
    call_fan_out(call, count, FAN_OUT_WIDTH / 2, compare_directory,
                 ARRAY_ITEMS(comparison->next_level, struct directory));
    comparison->next_level = arena_buf(call->arena);
    return then(read_level);
}

void call_compare_trees(struct call *call, const char *base, const char *head, struct tree_changes *changes)
{
    struct arena *arena = call->arena;
    struct comparison *comparison =
        ARENA_MAKE(arena, struct comparison, arena, changes, arena_buf(arena), arena_buf(arena));
    if (!str_is(str_of(base), head))
        ARRAY_PUSH(comparison->next_level, struct directory, comparison, "", {base, head}, .recursive = true);
    call_spawn(call, read_level, comparison, NULL);
}
