#include "ops/trees.h"

struct directory {
    const char *sha;
    struct rows rows;
};

struct walk {
    struct tree_entry *entries;
    size_t count;
    struct directory *directories; /* those of the level being read */
    size_t directory_count;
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

static bool is_walking(const struct tree_entry *entry)
{
    return entry->kind == ENTRY_DIRECTORY && entry->walked < entry->path.len;
}

static struct str next_name(const struct tree_entry *entry)
{
    struct str rest = str_skip(entry->path, entry->walked);
    return str_cut(&rest, '/');
}

static bool is_on_the_way(struct call *call, void *context, const struct json *row)
{
    (void)call;
    const struct walk *walk = context;
    struct str name = json_get_str(row, "path");
    for (size_t i = 0; i < walk->count; i++)
        if (is_walking(&walk->entries[i]) && str_equal(next_name(&walk->entries[i]), name))
            return true;
    return false;
}

static struct directory *directory_of(const struct walk *walk, const struct tree_entry *entry)
{
    for (size_t i = 0; i < walk->directory_count; i++)
        if (strcmp(walk->directories[i].sha, entry->sha) == 0)
            return &walk->directories[i];
    return NULL;
}

static void descend(struct tree_entry *entry, const struct json *rows)
{
    struct str name = next_name(entry), reached = str_head(entry->path, entry->walked + name.len);
    *entry = (struct tree_entry){entry->path, ENTRY_ABSENT, .walked = reached.len + 1};
    json_each (row, rows) {
        if (!str_equal(json_get_str(row, "path"), name))
            continue;
        enum entry_kind kind = entry_kind_of(json_get_str(row, "mode"));
        if (kind != ENTRY_DIRECTORY && reached.len < entry->path.len) {
            entry->blocked_by = reached;
        } else {
            entry->kind = kind;
            entry->sha = json_get_str(row, "sha").data;
            entry->size = (size_t)json_get_int(row, "size");
        }
    }
}

static struct next read_level(struct call *call);

static struct next take_level(struct call *call)
{
    const struct walk *walk = STATE_OF(call, struct walk);

    for (size_t i = 0; i < walk->count; i++)
        if (is_walking(&walk->entries[i]))
            descend(&walk->entries[i], directory_of(walk, &walk->entries[i])->rows.json);
    return then(read_level);
}

static struct next read_level(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    walk->directory_count = 0;
    for (size_t i = 0; i < walk->count; i++) {
        const struct tree_entry *entry = &walk->entries[i];
        if (!is_walking(entry) || directory_of(walk, entry))
            continue;
        struct directory *directory = &walk->directories[walk->directory_count++];
        directory->sha = entry->sha;
        call_list(call, &(struct listing){{ENDPOINT_TREE, VARS({"tree", entry->sha})}, .filter = {is_on_the_way, walk}},
                  &directory->rows);
    }
    return walk->directory_count > 0 ? then(take_level) : done();
}

void call_find_entries(struct call *call, const char *commit, struct tree_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct tree_entry){entries[i].path, ENTRY_DIRECTORY, commit};
    struct walk *walk =
        ARENA_MAKE(call->arena, struct walk, entries, count, ARENA_ARRAY(call->arena, struct directory, count));
    call_spawn(call, read_level, walk, NULL);
}
