/* Gitea and Forgejo have no threads, only comments on lines. Comments that were written on the same line of the same
 * commit answer the first of them. Once their lines have been followed to the head, those on one line make a thread. */
#include <stdlib.h>

#include "base/json_write.h"
#include "ops/notes.h"

struct placing {
    const struct json *pull;
    struct notes *notes;
};

/* Orders notes so that those of one thread, or of one stored line of one file, are together. */
static int compare_stored_lines(const struct note *a, const struct note *b)
{
    int order = strcmp(str_of(a->thread_key).data, str_of(b->thread_key).data);
    if (order || a->thread_key)
        return order;
    if (a->placement->stored_line != b->placement->stored_line)
        return COMPARE(a->placement->stored_line, b->placement->stored_line);
    if (a->placement->on_old_side != b->placement->on_old_side)
        return COMPARE(a->placement->on_old_side, b->placement->on_old_side);
    return strcmp(a->placement->path.data, b->placement->path.data);
}

/* The commit in which the stored line number counts. */
static const char *counted_in(const struct placement *placement)
{
    return str_of(placement->blamed_commit ? placement->blamed_commit : placement->review_commit).data;
}

/* Equal for notes that were written on the same line of the same commit. */
static int compare_origins(const struct note *a, const struct note *b)
{
    int order = compare_stored_lines(a, b);
    return order || a->thread_key ? order : strcmp(counted_in(a->placement), counted_in(b->placement));
}

static struct str last_code_line(const struct placement *placement)
{
    return placement->code.count > 0 ? placement->code.lines[placement->code.count - 1] : STR("");
}

/* Equal for notes that the forge shows together, and that are about the same line. */
static int compare_places(const struct note *a, const struct note *b)
{
    int order = compare_stored_lines(a, b);
    if (order || a->thread_key)
        return order;
    if (a->placement->line || b->placement->line)
        return COMPARE(a->placement->line, b->placement->line);
    struct str left = last_code_line(a->placement), right = last_code_line(b->placement);
    if (left.len != right.len)
        return COMPARE(left.len, right.len);
    return left.len > 0 ? memcmp(left.data, right.data, left.len) : compare_origins(a, b);
}

static int by_origin(const void *left, const void *right)
{
    const struct note *a = *(struct note *const *)left, *b = *(struct note *const *)right;
    int order = compare_origins(a, b);
    return order ? order : COMPARE(a->position, b->position);
}

static int by_place(const void *left, const void *right)
{
    const struct note *a = *(struct note *const *)left, *b = *(struct note *const *)right;
    int order = compare_places(a, b);
    return order ? order : COMPARE(a->position, b->position);
}

/* The notes that are in threads, sorted, and then NULL. */
static struct note **threaded_notes(struct arena *arena, const struct notes *notes,
                                    int (*compare)(const void *, const void *))
{
    struct note **threaded = ARENA_ARRAY(arena, struct note *, notes->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < notes->count; i++)
        if (notes->all[i]->placement)
            threaded[count++] = notes->all[i];
    qsort(threaded, count, sizeof *threaded, compare);
    return threaded;
}

void notes_join_replies(struct arena *arena, const struct notes *notes)
{
    struct note *root = NULL;
    for (struct note **note = threaded_notes(arena, notes, by_origin); *note; note++) {
        if (!root || compare_origins(root, *note) != 0)
            root = *note;
        (*note)->root = root;
        (*note)->placement = root->placement;
    }
}

static void add_to_thread(struct thread *thread, struct note *note)
{
    const struct json *resolved = json_get(note->row, "resolved");
    *(thread->last ? &thread->last->next_in_thread : &thread->first) = note;
    thread->last = note;
    thread->count++;
    note->thread = thread;
    if (json_is(resolved, JSON_STRING))
        thread->resolution = THREAD_RESOLUTION_UNKNOWN;
    else if (resolved || json_get(note->row, "resolver"))
        thread->resolution = THREAD_RESOLVED;
}

static struct next make_threads(struct call *call)
{
    struct thread *thread = NULL;
    for (struct note **note = threaded_notes(call->arena, STATE_OF(call, struct placing)->notes, by_place); *note;
         note++) {
        if (!thread || compare_places(thread->first, *note) != 0)
            thread = ARENA_NEW(call->arena, struct thread);
        add_to_thread(thread, *note);
    }
    return done();
}

static struct next place_roots(struct call *call)
{
    const struct placing *placing = STATE_OF(call, struct placing);
    const struct notes *notes = placing->notes;
    struct placement **placements = ARENA_ARRAY(call->arena, struct placement *, notes->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < notes->count; i++)
        if (notes->all[i]->root == notes->all[i])
            placements[count++] = notes->all[i]->placement;
    call_place_comments(call, placing->pull, placements, count);
    return then(make_threads);
}

void call_place_threads(struct call *call, const struct json *pull, struct notes *notes)
{
    call_spawn(call, place_roots, ARENA_MAKE(call->arena, struct placing, pull, notes), NULL);
}

void thread_add_resolved(struct buf *out, const struct thread *thread)
{
    if (thread->resolution == THREAD_RESOLUTION_UNKNOWN)
        json_put_cstr(out, "resolved", "unknown");
    else
        json_put_bool(out, "resolved", thread->resolution == THREAD_RESOLVED);
}
