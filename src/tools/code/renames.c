#include "tools/code/renames.h"

#include "ops/blobs.h"
#include "ops/line_diffs.h"

enum { MAX_CANDIDATES = 6 };

struct candidate {
    const struct tree_entry *entry;
    double rank; /* from its size, name and directory, before it is read */
    struct str text;
    const struct line_diff *diff;
};

struct search {
    const struct tree_entry *deleted, **successor;
    struct str text;
    struct candidate candidates[MAX_CANDIDATES + 1]; /* the highest rank first */
    size_t count, compared;
    double best_similarity;
};

static double share(size_t part, size_t a, size_t b)
{
    return (double)part / (double)MAX(MAX(a, b), 1);
}

static struct next compare_next(struct call *call);

static struct next measure_similarity(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    const struct candidate *candidate = &search->candidates[search->compared++];
    const struct diff_side *old = &candidate->diff->old;
    size_t kept = 0;
    for (int i = 0; i < old->count; i++)
        kept += old->changed[i] ? 0 : diff_side_lines(old, i, i + 1).len;
    double similarity = share(kept, search->text.len, candidate->text.len);
    if (similarity >= 0.5 && similarity > search->best_similarity) {
        search->best_similarity = similarity;
        *search->successor = candidate->entry;
    }
    return then(compare_next);
}

static struct next compare_next(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    if (search->compared == search->count)
        return done();
    struct candidate *candidate = &search->candidates[search->compared];
    candidate->diff = call_diff_lines(call, search->text, candidate->text);
    return then(measure_similarity);
}

static struct next read_candidates(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    call_read_blob(call, search->deleted, &search->text);
    for (size_t i = 0; i < search->count; i++)
        call_read_blob(call, search->candidates[i].entry, &search->candidates[i].text);
    return then(compare_next);
}

static void consider(struct search *search, const struct tree_entry *added)
{
    const struct tree_entry *deleted = search->deleted;
    double rank = share(MIN(added->size, deleted->size), added->size, deleted->size);
    if (rank < 0.5 || MAX(added->size, deleted->size) > BLOB_MAX_BYTES)
        return;
    rank += str_equal(path_name(added->path), path_name(deleted->path));
    rank += 0.5 * str_equal(path_directory(added->path), path_directory(deleted->path));
    size_t at = search->count;
    for (; at > 0 && search->candidates[at - 1].rank < rank; at--)
        search->candidates[at] = search->candidates[at - 1];
    search->candidates[at] = (struct candidate){added, rank};
    search->count = MIN(search->count + 1, (size_t)MAX_CANDIDATES);
}

void call_find_successor(struct call *call, const struct tree_changes *changes, struct str path,
                         const struct tree_entry **successor)
{
    const struct tree_change *items = changes->items, *end = items + changes->count, *own = items;
    while (own < end && !(own->before.kind && str_equal(own->before.path, path)))
        own++;
    *successor = own < end && own->after.kind ? &own->after : NULL;
    if (own == end || *successor)
        return;
    struct search *search = ARENA_MAKE(call->arena, struct search, &own->before, successor);
    for (const struct tree_change *change = items; change < end; change++)
        if (!change->before.kind)
            consider(search, &change->after);
    if (search->count > 0)
        call_round(call, read_candidates, search, NULL);
}
