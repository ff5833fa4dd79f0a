/*  read the file, and list the commits of its path
 *      --> read the versions of a batch of commits and of their parents
 *      --> where a parent lacks the file, find its old name and read that
 *      --> for each commit, pass to each parent the lines that it has too, and keep the rest
 *      --> the next batch, the rest of the list, or a new list from a version at which lines still wait
 *
 * The list does not say which of its commits gave a parent its version of the file. So lines wait at a version, and
 * belong to the next listed commit that has the same text. */
#include "tools/code/blame_walk.h"

#include "base/suggest.h"
#include "engine/fan_out.h"
#include "ops/blobs.h"
#include "ops/files.h"
#include "ops/line_diffs.h"
#include "ops/windows.h"
#include "text/diff.h"
#include "text/lines.h"
#include "tools/code/renames.h"

enum { FIRST_COMMITS = 50, BATCH_COMMITS = 15 };
#define BATCH_BYTES (2 * MIB)

/* The file as one commit has it. */
struct version {
    struct file_text file;
    struct version *next;
};

/* A version at which lines wait. */
struct origin {
    uint64_t hash;
    const char *commit, *path;
    bool was_listed; /* a list of commits has started from here */
};

struct parent {
    const struct file_text *file;
    const char *commit, *old_path; /* the second only if it has the file under another name */
    struct outcome search;         /* for that name */
};

/* A commit of the batch, which may be the one that last changed some lines. */
struct suspect {
    struct json *row;
    const struct file_text *own;
    struct parent *parents;
    size_t parent_count, parents_done;
    uint64_t hash;
    struct arena *arena; /* the walk's */
    struct diff_parser *parser;
    bool is_named;       /* in the diff so far */
    bool may_be_renamed; /* in a parent that could not be searched */
};

/* The history of one name of the file, from one commit back. */
struct history {
    const char *commit, *path;
    int64_t listed;
    bool has_merged; /* until then the list is a single line, in which each commit builds on the next */
};

struct walk {
    struct blame *blame;
    struct arena *arena;
    struct version *newest;
    struct history history;
    struct rows rows;
    struct json *row; /* the next to go into a batch */
    size_t unblamed, commits_read;

    /* Of the batch, in its arena. */
    struct version *versions;
    struct suspect *suspects, *suspect, *end;
    const struct line_diff *diff;
};

/* Starts to read a version, unless the batch has it already. */
static const struct file_text *read_version(struct call *call, const char *commit, const char *path)
{
    struct walk *walk = STATE_OF(call, struct walk);
    for (const struct version *known = walk->versions; known; known = known->next)
        if (strcmp(known->file.commit, commit) == 0 && strcmp(known->file.path, path) == 0)
            return &known->file;
    walk->versions = ARENA_MAKE(call->arena, struct version, {commit, path, BLOB_MAX_BYTES}, walk->versions);
    call_read_file(call, &walk->versions->file);
    return &walk->versions->file;
}

static bool is_suspected(const struct blamed_line *line, const struct suspect *suspect)
{
    return !line->commit && line->origin->hash == suspect->hash;
}

static bool has_lines(const struct blame *blame, const struct suspect *suspect)
{
    for (size_t i = 0; i < blame->count; i++)
        if (is_suspected(&blame->lines[i], suspect))
            return true;
    return false;
}

static struct origin *origin_at(struct walk *walk, const struct file_text *file)
{
    return ARENA_MAKE(walk->arena, struct origin, hash_text(buf_str(file->text)), file->commit, file->path);
}

static struct next pass_lines(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    struct suspect *suspect = walk->suspect;
    const struct line_diff *diff = walk->diff;
    int *in_parent = ARENA_ARRAY(call->arena, int, (size_t)diff->new.count + 1);
    for (int old = 0, new = 0; new < diff->new.count; new ++) {
        while (diff->old.changed[old])
            old++;
        in_parent[new] = diff->new.changed[new] ? -1 : old++;
    }
    struct origin *origin = origin_at(walk, suspect->parents[suspect->parents_done++].file);
    for (struct blamed_line *line = walk->blame->lines; line < walk->blame->lines + walk->blame->count; line++)
        if (is_suspected(line, suspect) && line->index < diff->new.count && in_parent[line->index] >= 0)
            *line = (struct blamed_line){NULL, origin, in_parent[line->index]};
    return done();
}

static struct next compare_with_parent(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    const struct suspect *suspect = walk->suspect;
    walk->diff =
        call_diff_lines(call, buf_str(suspect->parents[suspect->parents_done].file->text), buf_str(suspect->own->text));
    return then(pass_lines);
}

/* Lines go to `origin` as they are, or without one they are the suspect's. */
static void settle_lines(struct walk *walk, const struct suspect *suspect, struct origin *origin)
{
    for (struct blamed_line *line = walk->blame->lines; line < walk->blame->lines + walk->blame->count; line++) {
        if (is_suspected(line, suspect)) {
            *line = (struct blamed_line){origin ? NULL : suspect->row, origin, line->index};
            walk->unblamed -= !origin;
        }
    }
}

/* A commit that changed only the name or the mode has the very text of a parent. */
static const struct file_text *equal_parent(const struct suspect *suspect)
{
    for (size_t i = 0; i < suspect->parent_count; i++)
        if (str_equal(buf_str(suspect->parents[i].file->text), buf_str(suspect->own->text)))
            return suspect->parents[i].file;
    return NULL;
}

static struct next examine_suspect(struct call *call);

static struct next next_suspect(struct call *call)
{
    STATE_OF(call, struct walk)->suspect++;
    return call_yield(call, examine_suspect);
}

static struct next stop_walk(struct call *call, const char *reason)
{
    STATE_OF(call, struct walk)->blame->stopped = reason;
    return done();
}

static struct next examine_suspect(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    struct suspect *suspect = walk->suspect;
    if (suspect == walk->end || walk->unblamed == 0)
        return done();
    walk->blame->last_commit = json_get_cstr(suspect->row, "sha");
    if (suspect->parents_done == 0)
        suspect->hash = hash_text(buf_str(suspect->own->text));
    if (!has_lines(walk->blame, suspect))
        return next_suspect(call);
    const struct file_text *equal = equal_parent(suspect);
    bool has_asked_all = suspect->parents_done == suspect->parent_count;
    if (has_asked_all && suspect->may_be_renamed)
        return stop_walk(call, "it is a merge whose parents differ too much to look for the file's old name");
    if (equal || has_asked_all) {
        settle_lines(walk, suspect, equal ? origin_at(walk, equal) : NULL);
        return next_suspect(call);
    }
    if (suspect->parents[suspect->parents_done].file->text->len > BLOB_MAX_BYTES)
        return stop_walk(call, "the file was larger than 2 MiB before it");
    call_round(call, compare_with_parent, walk, NULL);
    return then(examine_suspect);
}

static struct next read_old_names(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    for (struct suspect *suspect = walk->suspects; suspect < walk->end; suspect++) {
        if (suspect->parser)
            diff_parser_finish(suspect->parser);
        for (struct parent *parent = suspect->parents; parent < suspect->parents + suspect->parent_count; parent++) {
            if (parent->search.retryable)
                return call_fail_with(call, &parent->search);
            suspect->may_be_renamed |= parent->search.error != NULL;
            if (parent->old_path)
                parent->file = read_version(call, parent->commit, parent->old_path);
        }
    }
    return then(examine_suspect);
}

static void on_diff_file(void *context, const struct diff_file *file)
{
    struct suspect *suspect = context;
    if (suspect->is_named || !str_is(file->path, suspect->own->path))
        return;
    suspect->is_named = true;
    if (file->status == DIFF_RENAMED)
        suspect->parents[0].old_path = arena_cstr(suspect->arena, file->old_path);
}

static bool on_diff(void *context, struct str bytes)
{
    const struct suspect *suspect = context;
    diff_parser_feed(suspect->parser, bytes);
    return !suspect->is_named;
}

/* A commit's diff is against its first parent. For the others, the trees are compared. */
struct rename_search {
    struct suspect *suspect;
    struct parent *parent;
    struct tree_changes changes;
    const struct tree_entry *old;
};

static struct next note_old_name(struct call *call)
{
    const struct rename_search *search = STATE_OF(call, struct rename_search);
    if (search->old)
        search->parent->old_path = arena_cstr(search->suspect->arena, search->old->path);
    return done();
}

static struct next find_in_parent(struct call *call)
{
    struct rename_search *search = STATE_OF(call, struct rename_search);
    call_find_successor(call, &search->changes, str_of(search->suspect->own->path), &search->old);
    return then(note_old_name);
}

static struct next compare_trees(struct call *call)
{
    struct rename_search *search = STATE_OF(call, struct rename_search);
    call_compare_trees(call, search->suspect->own->commit, search->parent->commit, &search->changes);
    return then(find_in_parent);
}

static void search_diff(struct call *call, struct suspect *suspect)
{
    static const struct diff_handler handler = {.on_file = on_diff_file};
    static const struct sink sink = {.on_data = on_diff};
    suspect->parser = diff_parser_new(call->arena, &handler, suspect);
    call_fetch(
        call,
        &(struct request){ENDPOINT_COMMIT_DIFF, VARS({"sha", suspect->own->commit}), .sink = &sink, .context = suspect},
        NULL);
}

static struct next find_old_names(struct call *call)
{
    const struct walk *walk = STATE_OF(call, struct walk);
    for (struct suspect *suspect = walk->suspects; suspect < walk->end; suspect++) {
        for (struct parent *parent = suspect->parents; parent < suspect->parents + suspect->parent_count; parent++) {
            if (!file_exists(&suspect->own->response) || file_exists(&parent->file->response))
                continue;
            if (parent == suspect->parents)
                search_diff(call, suspect);
            else
                call_spawn(call, compare_trees, ARENA_MAKE(call->arena, struct rename_search, suspect, parent),
                           &parent->search);
        }
    }
    return then(read_old_names);
}

static struct next read_batch(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    struct history *history = &walk->history;
    size_t count = MIN(BATCH_COMMITS, BATCH_BYTES / (walk->newest->file.text->len + 1) + 1);
    walk->versions = walk->newest;
    walk->suspect = walk->end = walk->suspects = ARENA_ARRAY(call->arena, struct suspect, count);
    for (; walk->row && count > 0; walk->row = walk->row->next, walk->commits_read++, count--) {
        const struct json *parents = json_get(walk->row, "parents"), *older = walk->row->next;
        struct suspect *suspect = walk->end++;
        *suspect =
            (struct suspect){walk->row, read_version(call, json_get_str(walk->row, "sha").data, history->path),
                             ARENA_ARRAY(call->arena, struct parent, json_count(parents) + 1), .arena = walk->arena};
        history->has_merged |= json_count(parents) > 1;
        json_each (parent, parents) {
            const char *last_changed =
                (older && !history->has_merged ? json_get_str(older, "sha") : json_text(parent)).data;
            suspect->parents[suspect->parent_count++] =
                (struct parent){read_version(call, last_changed, history->path), json_text(parent).data};
        }
    }
    return then(find_old_names);
}

static void list_commits(struct call *call, struct walk *walk)
{
    const struct history *history = &walk->history;
    call_list(call,
              &(struct listing){{ENDPOINT_COMMITS_OF_PATH, VARS({"sha", history->commit}, {"path", history->path})},
                                .skip = history->listed,
                                .take = MIN(history->listed > 0 ? BLAME_MAX_COMMITS : FIRST_COMMITS,
                                            BLAME_MAX_COMMITS - (int64_t)walk->commits_read)},
              &walk->rows);
}

/* Lines still wait when a list has ended if the file had another name, or if a commit was listed before its child, as
 * one with the same or a wrong date can be. Returns false if no list is left to try. */
static bool begin_next_history(struct walk *walk)
{
    for (const struct blamed_line *line = walk->blame->lines; line < walk->blame->lines + walk->blame->count; line++) {
        if (!line->commit && !line->origin->was_listed) {
            line->origin->was_listed = true;
            walk->history = (struct history){line->origin->commit, line->origin->path};
            return true;
        }
    }
    return false;
}

static struct next take_list(struct call *call);

static struct next continue_walk(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    if (walk->unblamed == 0 || walk->blame->stopped)
        return done();
    if (walk->row) {
        call_round(call, read_batch, walk, NULL);
        return then(continue_walk);
    }
    if (!walk->rows.more && !begin_next_history(walk))
        return stop_walk(call, "the forge lists no earlier commit that has these lines");
    if (walk->commits_read >= BLAME_MAX_COMMITS)
        return stop_walk(call, "the limit of 500 commits was reached");
    list_commits(call, walk);
    return then(take_list);
}

static struct next take_list(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    walk->row = json_first(walk->rows.json);
    walk->history.listed += walk->rows.count;
    return then(continue_walk);
}

static struct next choose_lines(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    struct blame *blame = walk->blame;
    struct str text = buf_str(walk->newest->file.text);
    const char *path = quoted(call->arena, str_of(blame->path));
    if (!file_exists(&walk->newest->file.response))
        return call_fail(call, "%s has no file %s at that commit. Look for it with list_directory.",
                         call_repository(call), path);
    if (text.len > BLOB_MAX_BYTES || shows_binary(text, 0) || is_lfs_pointer(text))
        return call_fail(call, "%s is %s. See its history with list_commits.", path,
                         text.len > BLOB_MAX_BYTES ? "over 2 MiB, too large to trace line by line"
                                                   : "binary or kept in Git LFS, and has no lines to trace");
    blame->total_lines = count_line_breaks(text) + (text.len > 0 && !str_ends(text, "\n"));
    if (blame->start_line > MAX(blame->total_lines, 1))
        return fail_beyond_last_line(call, blame->start_line, blame->total_lines);
    int64_t last = blame->end_line ? MIN(blame->end_line, blame->total_lines) : blame->total_lines;
    blame->has_more_lines = last - blame->start_line >= BLAME_MAX_LINES;
    walk->unblamed = blame->count = (size_t)MIN(last - blame->start_line + 1, BLAME_MAX_LINES);
    blame->lines = ARENA_ARRAY(call->arena, struct blamed_line, blame->count + 1);
    struct origin *origin = origin_at(walk, &walk->newest->file);
    origin->was_listed = true;
    for (size_t i = 0; i < blame->count; i++)
        blame->lines[i] = (struct blamed_line){NULL, origin, (int)blame->start_line - 1 + (int)i};
    return then(take_list);
}

static struct next read_file(struct call *call)
{
    struct walk *walk = STATE_OF(call, struct walk);
    walk->history = (struct history){walk->blame->commit, walk->blame->path};
    read_version(call, walk->blame->commit, walk->blame->path);
    walk->newest = walk->versions;
    list_commits(call, walk);
    return then(choose_lines);
}

void call_blame(struct call *call, struct blame *blame)
{
    blame->last_commit = blame->commit;
    call_spawn(call, read_file, ARENA_MAKE(call->arena, struct walk, blame, call->arena), NULL);
}
