#include "ops/trees.h"

#include <stdlib.h>

#include "base/array.h"
#include "engine/fan_out.h"

/* The names that are sought in one directory, in order. */
struct directory {
    struct tree_entry *sought;
    size_t count;
};

struct lookup {
    const char *ref;
    struct tree_entry *entries;
    size_t count;
    struct directory all; /* the entries and their parents, each once, ordered by directory and then by name */
    struct directory *directories;
};

const char *check_tree_path(struct arena *arena, struct str *text)
{
    if (!str_take_prefix(text, "./") && !str_take_prefix(text, "/") && str_is(*text, "."))
        text->len = 0;
    str_take_suffix(text, "/");
    const char *enclosed = arena_printf(arena, "/%.*s/", STR_ARG(*text));
    bool valid = text->len == 0 || !(strstr(enclosed, "//") || strstr(enclosed, "/./") || strstr(enclosed, "/../"));
    return valid ? NULL : "a path from the repository's root, with no empty, \".\" or \"..\" part";
}

bool is_at_or_below(struct str path, struct str directory)
{
    return str_equal(str_head(path, directory.len), directory) &&
           (path.len == directory.len || path.data[directory.len] == '/');
}

struct str path_directory(struct str path)
{
    const char *slash = memrchr(path.data, '/', path.len);
    return str_head(path, slash ? (size_t)(slash - path.data) : 0);
}

struct str path_name(struct str path)
{
    size_t len = path_directory(path).len;
    return str_skip(path, len + (len > 0));
}

int path_compare(struct str a, struct str b)
{
    int order = memcmp(a.data, b.data, MIN(a.len, b.len));
    return order ? order : COMPARE(a.len, b.len);
}

void tree_entry_read(struct arena *arena, struct tree_entry *entry, const struct json *row)
{
    entry->kind = entry_kind_of(json_get_str(row, "mode"));
    entry->sha = arena_cstr(arena, json_get_str(row, "sha"));
    entry->size = (size_t)json_get_int(row, "size");
}

bool tree_entries_equal(const struct tree_entry *a, const struct tree_entry *b)
{
    return a->kind == b->kind && (a->kind == ENTRY_ABSENT || strcmp(a->sha, b->sha) == 0);
}

struct request tree_request(struct call *call, enum endpoint_id endpoint, const char *ref, struct str directory)
{
    const char *tree = arena_printf(call->arena, "%s:%.*s", ref, STR_ARG(directory));
    /* Gitea and Forgejo take any name that is as long as a SHA for one. To git, a final slash changes nothing. */
    if (strlen(tree) == 40 || strlen(tree) == 64)
        tree = arena_printf(call->arena, directory.len > 0 ? "%s:%.*s/" : "%s%.*s^{tree}", ref, STR_ARG(directory));
    return request_copy(call->arena,
                        &(struct request){endpoint, VARS({"tree", tree}), .tolerate = HTTP_STATUS_BAD_REQUEST});
}

static int compare_names(const void *a, const void *b)
{
    return path_compare(path_name(((const struct tree_entry *)a)->path),
                        path_name(((const struct tree_entry *)b)->path));
}

static int compare_by_directory(const void *a, const void *b)
{
    int order = path_compare(path_directory(((const struct tree_entry *)a)->path),
                             path_directory(((const struct tree_entry *)b)->path));
    return order ? order : compare_names(a, b);
}

static struct tree_entry *find(const struct directory *among, struct str path,
                               int (*compare)(const void *, const void *))
{
    return bsearch(&(struct tree_entry){path}, among->sought, among->count, sizeof *among->sought, compare);
}

/* Takes what it needs from each row, so that none has to be kept. */
static bool note_row(struct call *call, void *directory, const struct json *row)
{
    struct tree_entry *entry = find(directory, json_get_str(row, "path"), compare_names);
    if (entry)
        tree_entry_read(call->arena, entry, row);
    return false;
}

static void read_directory(struct call *worker, void *context, size_t index)
{
    const struct lookup *lookup = context;
    struct directory *directory = &lookup->directories[index];
    call_list(
        worker,
        &(struct listing){tree_request(worker, ENDPOINT_TREE, lookup->ref, path_directory(directory->sought->path)),
                          .filter = {note_row, directory}},
        ARENA_NEW(worker->arena, struct rows));
}

static struct next fill_entries(struct call *call)
{
    const struct lookup *lookup = STATE_OF(call, struct lookup);
    for (struct tree_entry *entry = lookup->entries; entry < lookup->entries + lookup->count; entry++) {
        const struct tree_entry *found = find(&lookup->all, entry->path, compare_by_directory);
        *entry = (struct tree_entry){entry->path, entry->may_be_absent, found->kind, found->sha, found->size};
        for (struct str above = path_directory(entry->path); above.len > 0; above = path_directory(above)) {
            found = find(&lookup->all, above, compare_by_directory);
            if (found && found->kind != ENTRY_ABSENT && found->kind != ENTRY_DIRECTORY)
                entry->blocked_by = above;
            if (entry->may_be_absent && found && found->kind == ENTRY_ABSENT)
                entry->absent_directory = above;
        }
    }
    return done();
}

static struct next read_directories(struct call *call)
{
    struct lookup *lookup = STATE_OF(call, struct lookup);
    struct buf *array = arena_buf(call->arena);
    for (const struct tree_entry *entry = lookup->entries; entry < lookup->entries + lookup->count; entry++)
        for (struct str path = entry->path; path.len > 0; path = entry->may_be_absent ? path_directory(path) : STR(""))
            ARRAY_PUSH(array, struct tree_entry, path);
    struct tree_entry *sought = lookup->all.sought = ARRAY_ITEMS(array, struct tree_entry);
    size_t count = ARRAY_COUNT(array, struct tree_entry), directory_count = 0;
    qsort(sought, count, sizeof *sought, compare_by_directory);
    lookup->directories = ARENA_ARRAY(call->arena, struct directory, count);
    /* Drop repeated paths, and group the rest by their directory. */
    for (size_t i = 0; i < count; i++) {
        struct tree_entry *next = &sought[lookup->all.count];
        if (i > 0 && str_equal(sought[i].path, next[-1].path))
            continue;
        if (i == 0 || !str_equal(path_directory(sought[i].path), path_directory(next[-1].path)))
            lookup->directories[directory_count++].sought = next;
        *next = sought[i];
        lookup->directories[directory_count - 1].count++;
        lookup->all.count++;
    }
    call_fan_out(call, directory_count, FAN_OUT_WIDTH, read_directory, lookup);
    return then(fill_entries);
}

void call_find_entries(struct call *call, const char *ref, struct tree_entry *entries, size_t count)
{
    if (count > 0)
        call_spawn(call, read_directories, ARENA_MAKE(call->arena, struct lookup, ref, entries, count), NULL);
}
