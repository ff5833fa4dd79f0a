/*  compare base and theirs --> look the files up in ours --> decide by SHAs and modes --> merge the content of the rest
 *                                        ^                              |
 *                                        +--- follow renames <----------+  once, if a file seems to be deleted on one
 *                                                                          side and changed on the other, or is added
 *                                                                          to a directory that ours lacks */
#include "tools/code/tree_merge.h"

#include "base/suggest.h"
#include "engine/fan_out.h"
#include "ops/blobs.h"
#include "ops/line_diffs.h"
#include "text/lines.h"
#include "text/merge.h"
#include "tools/code/change_set.h"
#include "tools/code/renames.h"

enum { MERGES_AT_ONCE = 4 };

static const char absent_from_branch[] = "not on the branch: deleted, renamed or never added";

struct merger {
    struct arena *arena;
    struct tree_merge *merge;
    struct tree_changes change, our_changes;
    struct outcome our_outcome;
    struct tree_entry *directories; /* what base has of the directories that ours lacks and files are added to */
    size_t directory_count;
    bool sought_renames;
    size_t bytes;
};

struct content_merge {
    struct merger *merger;
    struct merged_file *file;
    struct str base, ours, theirs;
    const struct line_diff *to_ours, *to_theirs;
};

bool merged_file_changes(const struct merged_file *file)
{
    return !tree_entries_equal(file->ours, &file->result) ||
           (file->result.kind && !str_equal(file->ours->path, file->result.path));
}

static struct next join_changes(struct call *call)
{
    const struct content_merge *merging = STATE_OF(call, struct content_merge);
    struct merged_file *file = merging->file;
    if (!merge_lines(file->content, merging->to_ours, merging->to_theirs))
        file->conflict = "the same or neighbouring lines differ on the branch";
    else if ((merging->merger->bytes += file->content->len) > CHANGES_MAX_BYTES)
        return call_fail(call, "The files that need merging come to more than 8 MiB. Use git. Nothing was changed.");
    else
        call_hash_blob(call, merging->merger->arena, buf_str(file->content), file->ours->sha, &file->result.sha);
    return done();
}

static struct next compare_versions(struct call *call)
{
    struct content_merge *merging = STATE_OF(call, struct content_merge);
    if (shows_binary(merging->base, 0) || shows_binary(merging->ours, 0) || shows_binary(merging->theirs, 0)) {
        merging->file->conflict = "binary, and different on the branch";
        return done();
    }
    merging->to_ours = call_diff_lines(call, merging->base, merging->ours);
    merging->to_theirs = call_diff_lines(call, merging->base, merging->theirs);
    return then(join_changes);
}

static struct next read_versions(struct call *call)
{
    struct content_merge *merging = STATE_OF(call, struct content_merge);
    call_read_blob(call, &merging->file->base, &merging->base);
    call_read_blob(call, merging->file->ours, &merging->ours);
    call_read_blob(call, &merging->file->theirs, &merging->theirs);
    return then(compare_versions);
}

static void merge_content(struct call *worker, void *context, size_t index)
{
    struct merger *merger = context;
    struct merged_file *file = &merger->merge->files[index];
    if (file->conflict || !file->result.kind || file->result.sha)
        return;
    file->content = arena_buf(merger->arena);
    call_round(worker, read_versions, ARENA_MAKE(worker->arena, struct content_merge, merger, file), NULL);
}

static bool is_file(const struct tree_entry *entry)
{
    return entry->kind == ENTRY_FILE || entry->kind == ENTRY_EXECUTABLE;
}

/* Whether the change takes away a file at or below the path, as when a file takes a directory's place. */
static bool vacates(const struct tree_merge *merge, struct str path)
{
    for (const struct merged_file *file = merge->files; file < merge->files + merge->count; file++)
        if (file->base.kind && is_at_or_below(file->base.path, path) &&
            !(file->theirs.kind && str_equal(file->theirs.path, file->base.path)))
            return true;
    return false;
}

static bool is_taken(const struct tree_merge *merge, const struct tree_entry *place)
{
    if (place->blocked_by.len > 0)
        return !vacates(merge, place->blocked_by);
    return place->kind && (place->kind != ENTRY_DIRECTORY || !vacates(merge, place->path));
}

/* Both sides have the file. A result without a SHA is left for the merge of its content. */
static const char *decide_content(struct merged_file *file)
{
    const struct tree_entry *base = &file->base, *ours = file->ours, *theirs = &file->theirs;
    if (tree_entries_equal(ours, base) || tree_entries_equal(ours, theirs))
        return NULL;
    if (tree_entries_equal(theirs, base)) {
        file->result = (struct tree_entry){file->result.path, .kind = ours->kind, .sha = ours->sha};
        return NULL;
    }
    if (!is_file(base) || !is_file(ours) || !is_file(theirs))
        return "a link or submodule, and different on the branch";
    file->result.kind = theirs->kind == base->kind ? ours->kind : theirs->kind;
    if (strcmp(theirs->sha, base->sha) == 0)
        file->result.sha = ours->sha;
    else if (strcmp(ours->sha, base->sha) != 0 && strcmp(ours->sha, theirs->sha) != 0)
        file->result.sha = NULL;
    return !file->result.sha && MAX(base->size, MAX(ours->size, theirs->size)) > BLOB_MAX_BYTES
               ? "different on the branch, and too large to merge (over 2 MiB)"
               : NULL;
}

/* Sets the result, or returns the conflict. */
static const char *decide(const struct tree_merge *merge, struct merged_file *file)
{
    file->result = (struct tree_entry){file->place->path, .kind = file->theirs.kind, .sha = file->theirs.sha};
    bool needs_place = file->theirs.kind && (!file->base.kind || !str_equal(file->ours->path, file->place->path));
    if (!file->theirs.kind)
        return !file->ours->kind || tree_entries_equal(file->ours, &file->base)
                   ? NULL
                   : "changed on the branch, and to be deleted";
    if (needs_place && file->base.kind && !file->ours->kind && is_file(file->place)) {
        *file->ours = *file->place; /* The branch has made the same move. */
        return decide_content(file);
    }
    if (!file->base.kind && tree_entries_equal(file->place, &file->theirs))
        return NULL;
    if (needs_place && is_taken(merge, file->place))
        return "to be added, but the branch has something else there";
    return !file->base.kind ? NULL : file->ours->kind ? decide_content(file) : absent_from_branch;
}

static bool may_be_their_rename(const struct merged_file *file)
{
    return !file->theirs.kind && !tree_entries_equal(file->ours, &file->base);
}

static struct next look_up_files(struct call *call);

/* An addition that turns out to be a rename is merged as that, and so has nothing left to do by itself. */
static bool absorb_addition(const struct tree_merge *merge, struct str path)
{
    for (struct merged_file *file = merge->files; file < merge->files + merge->count; file++) {
        if (!file->base.kind && file->theirs.kind && str_equal(file->theirs.path, path)) {
            file->theirs.kind = ENTRY_ABSENT;
            return true;
        }
    }
    return false;
}

static struct next follow_renames(struct call *call)
{
    struct tree_merge *merge = STATE_OF(call, struct merger)->merge;
    size_t kept = 0;
    for (struct merged_file *file = merge->files; file < merge->files + merge->count; file++) {
        if (file->renamed && !file->theirs.kind && absorb_addition(merge, file->renamed->path)) {
            file->theirs = *file->renamed;
            file->place->path = file->renamed->path;
        } else if (file->renamed && file->theirs.kind && str_equal(file->base.path, file->theirs.path)) {
            file->ours->path = file->place->path = file->renamed->path;
        }
    }
    for (const struct merged_file *file = merge->files; file < merge->files + merge->count; file++)
        if (file->base.kind || file->theirs.kind)
            merge->files[kept++] = *file;
    merge->count = kept;
    return then(look_up_files);
}

static void find_successor(struct call *worker, void *context, size_t index)
{
    const struct merger *merger = context;
    struct merged_file *file = &merger->merge->files[index];
    if (file->conflict == absent_from_branch || may_be_their_rename(file))
        call_find_successor(worker, file->theirs.kind ? &merger->our_changes : &merger->change, file->base.path,
                            &file->renamed);
}

/* A branch that has moved too far to be compared is taken to have renamed nothing. */
static struct next find_renames(struct call *call)
{
    struct merger *merger = STATE_OF(call, struct merger);
    if (merger->our_outcome.retryable)
        return call_fail_with(call, &merger->our_outcome);
    call_fan_out(call, merger->merge->count, 2, find_successor, merger);
    return then(follow_renames);
}

static bool needs_new_directory(const struct merged_file *file)
{
    return !file->conflict && file->theirs.kind && file->place->absent_directory.len > 0;
}

/* Git does not guess whether a new file should follow the others out of its directory, and reports a conflict. */
static bool has_moved_directory(const struct merger *merger, struct str directory)
{
    const struct tree_changes *ours = &merger->our_changes;
    for (const struct tree_change *change = ours->items; change && change < ours->items + ours->count; change++)
        if (change->before.kind && change->after.kind && is_at_or_below(change->before.path, directory) &&
            !str_equal(change->before.path, change->after.path))
            return true;
    for (const struct merged_file *file = merger->merge->files; file < merger->merge->files + merger->merge->count;
         file++)
        if (file->base.kind && file->ours->kind && is_at_or_below(file->base.path, directory) &&
            !is_at_or_below(file->ours->path, directory))
            return true;
    return false;
}

static struct next compare_ours(struct call *call)
{
    struct merger *merger = STATE_OF(call, struct merger);
    bool may_have_renamed = false;
    for (size_t i = 0; i < merger->merge->count; i++)
        may_have_renamed |= merger->merge->files[i].conflict == absent_from_branch;
    for (size_t i = 0; i < merger->directory_count; i++)
        may_have_renamed |= merger->directories[i].kind == ENTRY_DIRECTORY;
    if (may_have_renamed)
        call_compare_trees(call, merger->merge->base, merger->merge->ours, &merger->our_changes);
    return done();
}

/* A directory that base lacks too is simply new, which spares the comparison. */
static struct next look_up_directories(struct call *call)
{
    struct merger *merger = STATE_OF(call, struct merger);
    const struct tree_merge *merge = merger->merge;
    merger->directories = ARENA_ARRAY(call->arena, struct tree_entry, merge->count);
    for (const struct merged_file *file = merge->files; merge->base && file < merge->files + merge->count; file++)
        if (needs_new_directory(file))
            merger->directories[merger->directory_count++].path = file->place->absent_directory;
    call_find_entries(call, merge->base, merger->directories, merger->directory_count);
    return then(compare_ours);
}

static struct next decide_files(struct call *call)
{
    struct merger *merger = STATE_OF(call, struct merger);
    struct tree_merge *merge = merger->merge;
    bool may_be_renamed = false;
    struct str checked = STR(""); /* the last directory that was asked about, since files come in order */
    bool has_moved = false;
    for (struct merged_file *file = merge->files; file < merge->files + merge->count; file++) {
        if (file->ours->kind == ENTRY_DIRECTORY)
            *file->ours = (struct tree_entry){file->ours->path};
        file->conflict = decide(merge, file);
        may_be_renamed |=
            may_be_their_rename(file) || file->conflict == absent_from_branch || needs_new_directory(file);
        if (!needs_new_directory(file))
            continue;
        if (!str_equal(checked, file->place->absent_directory))
            has_moved = has_moved_directory(merger, checked = file->place->absent_directory);
        file->conflict = has_moved ? "to be added to a directory that has another name on the branch" : NULL;
    }
    if (merger->sought_renames || !may_be_renamed) {
        call_fan_out(call, merge->count, MERGES_AT_ONCE, merge_content, merger);
        return done();
    }
    merger->sought_renames = true;
    call_spawn(call, look_up_directories, merger, &merger->our_outcome);
    return then(find_renames);
}

static struct next look_up_files(struct call *call)
{
    const struct tree_merge *merge = STATE_OF(call, struct merger)->merge;
    for (struct merged_file *file = merge->files; file < merge->files + merge->count; file++)
        file->place->may_be_absent = !file->base.kind || !str_equal(file->base.path, file->theirs.path);
    call_find_entries(call, merge->ours, merge->entries, merge->entry_count);
    return then(decide_files);
}

static struct next list_files(struct call *call)
{
    const struct merger *merger = STATE_OF(call, struct merger);
    struct tree_merge *merge = merger->merge;
    if (merger->change.count > TREE_MERGE_MAX_FILES)
        return call_fail(call, "The change has %zu files, and may have %d at most. Use git. Nothing was changed.",
                         merger->change.count, TREE_MERGE_MAX_FILES);
    merge->files = ARENA_ARRAY(call->arena, struct merged_file, merger->change.count + 1);
    merge->entries = ARENA_ARRAY(call->arena, struct tree_entry, 2 * merger->change.count + 1);
    for (; merge->count < merger->change.count; merge->count++, merge->entry_count += 2) {
        const struct tree_change *change = &merger->change.items[merge->count];
        /* The forge's JSON has U+FFFD for such bytes, so the file would be written under another name. */
        if (str_contains(change->before.path, "\uFFFD") || str_contains(change->after.path, "\uFFFD"))
            return call_fail(call, "The change has a file whose name is not UTF-8, %s. Use git. Nothing was changed.",
                             quoted(call->arena, change->after.path));
        struct tree_entry *pair = &merge->entries[merge->entry_count];
        pair[0].path = change->before.path;
        pair[1].path = change->after.path;
        merge->files[merge->count] = (struct merged_file){change->before, change->after, &pair[0], &pair[1]};
    }
    return then(look_up_files);
}

static struct next compare_theirs(struct call *call)
{
    struct merger *merger = STATE_OF(call, struct merger);
    call_compare_trees(call, merger->merge->base, merger->merge->theirs, &merger->change);
    return then(list_files);
}

void call_merge_trees(struct call *call, struct tree_merge *merge)
{
    call_spawn(call, compare_theirs, ARENA_MAKE(call->arena, struct merger, call->arena, merge), NULL);
}
