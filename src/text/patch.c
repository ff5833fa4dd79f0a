#include "text/patch.h"

#include "base/arena.h"
#include "text/lines.h"

/* Past either bound the search gives up, and all between the first and the last difference counts as changed. */
enum { MAX_DISTANCE = 1000, MAX_COMPARISONS = 4000000, CONTEXT_LINES = 3 };

struct side {
    const char *text;
    uint32_t *starts; /* of each line, and then the end */
    bool *changed;    /* one for each line, and then false */
    int count;
};

/* The lines of both sides from `from` up to `old_end` and `new_end`. */
struct span {
    int from, old_end, new_end;
};

static struct side split(struct arena *arena, struct str text)
{
    size_t most = (size_t)count_line_breaks(text) + 2;
    struct side side = {text.data, ARENA_ARRAY(arena, uint32_t, most), ARENA_ARRAY(arena, bool, most)};
    for (struct str rest = text; rest.len > 0; side.count++)
        side.starts[side.count + 1] = side.starts[side.count] + (uint32_t)take_line(&rest).len;
    return side;
}

static struct str line_at(const struct side *side, int index)
{
    return (struct str){side->text + side->starts[index], side->starts[index + 1] - side->starts[index]};
}

/* Myers's search. With `distance` lines added or removed, this is the furthest old line reached on the diagonal where
 * old minus new is `diagonal`. */
static int *furthest(int *table, int distance, int diagonal)
{
    return &table[(distance * (distance + 1) + diagonal + distance) / 2];
}

static bool came_by_addition(int *table, int distance, int diagonal)
{
    return diagonal == -distance || (diagonal != distance && *furthest(table, distance - 1, diagonal - 1) <
                                                                 *furthest(table, distance - 1, diagonal + 1));
}

static void mark_path(const struct side *old, const struct side *new, int *table, int distance, int diagonal)
{
    for (; distance > 0; distance--) {
        bool added = came_by_addition(table, distance, diagonal);
        diagonal += added ? 1 : -1;
        int at = *furthest(table, distance - 1, diagonal);
        *(added ? &new->changed[at - diagonal] : &old->changed[at]) = true;
    }
}

static bool mark_fewest(struct arena *arena, const struct side *old, const struct side *new, struct span span)
{
    int most = MIN(span.old_end + span.new_end - 2 * span.from, MAX_DISTANCE), comparisons = 0;
    int *table = ARENA_ARRAY(arena, int, (size_t)(most + 1) * (size_t)(most + 2) / 2);
    for (int distance = 0; distance <= most; distance++) {
        for (int diagonal = -distance; diagonal <= distance && comparisons < MAX_COMPARISONS; diagonal += 2) {
            int at = distance == 0                                 ? span.from
                     : came_by_addition(table, distance, diagonal) ? *furthest(table, distance - 1, diagonal + 1)
                                                                   : *furthest(table, distance - 1, diagonal - 1) + 1;
            for (; at < span.old_end && at - diagonal < span.new_end; at++, comparisons++)
                if (!str_equal(line_at(old, at), line_at(new, at - diagonal)))
                    break;
            *furthest(table, distance, diagonal) = at;
            if (at == span.old_end && at - diagonal == span.new_end) {
                mark_path(old, new, table, distance, diagonal);
                return true;
            }
        }
    }
    return false;
}

static void mark_changes(struct arena *arena, const struct side *old, const struct side *new)
{
    struct span span = {0, old->count, new->count};
    while (span.from < MIN(old->count, new->count) && str_equal(line_at(old, span.from), line_at(new, span.from)))
        span.from++;
    while (span.from < MIN(span.old_end, span.new_end) &&
           str_equal(line_at(old, span.old_end - 1), line_at(new, span.new_end - 1))) {
        span.old_end--;
        span.new_end--;
    }
    if (!mark_fewest(arena, old, new, span)) {
        memset(old->changed + span.from, true, (size_t)(span.old_end - span.from));
        memset(new->changed + span.from, true, (size_t)(span.new_end - span.from));
    }
}

struct place {
    int old, new;
};

static int count_unchanged(const struct side *old, const struct side *new, struct place at)
{
    int count = 0;
    while (at.old + count < old->count && !old->changed[at.old + count] && !new->changed[at.new + count])
        count++;
    return count;
}

static struct place moved(struct place place, int lines)
{
    return (struct place){place.old + lines, place.new + lines};
}

static bool is_change(const struct side *old, const struct side *new, struct place at)
{
    return old->changed[at.old] || new->changed[at.new];
}

static struct place hunk_end(const struct side *old, const struct side *new, struct place at)
{
    for (;;) {
        while (old->changed[at.old])
            at.old++;
        while (new->changed[at.new])
            at.new ++;
        int gap = count_unchanged(old, new, at);
        if (gap > 2 * CONTEXT_LINES || !is_change(old, new, moved(at, gap)))
            return moved(at, MIN(gap, CONTEXT_LINES));
        at = moved(at, gap);
    }
}

static void add_line(struct buf *out, char mark, struct str line)
{
    buf_add_char(out, mark);
    buf_add(out, line);
    if (!str_ends(line, "\n"))
        buf_add_cstr(out, "\n\\ No newline at end of file\n");
}

static void add_hunk(struct buf *out, const struct side *old, const struct side *new, struct place at, struct place end)
{
    buf_printf(out, "@@ -%d,%d +%d,%d @@\n", at.old + (end.old > at.old), end.old - at.old, at.new + (end.new > at.new),
               end.new - at.new);
    while (at.old < end.old || at.new < end.new) {
        if (old->changed[at.old]) {
            add_line(out, '-', line_at(old, at.old++));
        } else if (new->changed[at.new]) {
            add_line(out, '+', line_at(new, at.new ++));
        } else {
            add_line(out, ' ', line_at(old, at.old));
            at = moved(at, 1);
        }
    }
}

static void add_hunks(struct buf *out, struct str before, struct str after)
{
    struct arena arena = {0};
    struct side old = split(&arena, before), new = split(&arena, after);
    mark_changes(&arena, &old, &new);
    for (struct place at = {0};;) {
        at = moved(at, count_unchanged(&old, &new, at));
        if (!is_change(&old, &new, at))
            break;
        struct place end = hunk_end(&old, &new, at);
        add_hunk(out, &old, &new, moved(at, -MIN(at.old, CONTEXT_LINES)), end);
        at = end;
    }
    arena_free(&arena);
}

static void add_path(struct buf *out, const char *lead, const char *prefix, struct str path)
{
    const char *quote = str_contains(path, "\"") || str_contains(path, "\\") || str_contains(path, " ") ? "\"" : "";
    buf_printf(out, "%s%s%s", lead, quote, path.len > 0 ? prefix : "/dev/null");
    for (size_t i = 0; i < path.len; i++) {
        if (path.data[i] == '"' || path.data[i] == '\\')
            buf_add_char(out, '\\');
        buf_add_char(out, path.data[i]);
    }
    buf_add_cstr(out, quote);
}

void patch_add(struct buf *out, const struct file_version *before, const struct file_version *after, const char *mode)
{
    add_path(out, "diff --git ", "a/", before->path.len > 0 ? before->path : after->path);
    add_path(out, " ", "b/", after->path.len > 0 ? after->path : before->path);
    if (before->path.len == 0 || after->path.len == 0) {
        buf_printf(out, "\n%s file mode %s", before->path.len == 0 ? "new" : "deleted", mode);
    } else if (!str_equal(before->path, after->path)) {
        add_path(out, "\nrename from ", "", before->path);
        add_path(out, "\nrename to ", "", after->path);
    }
    buf_add_char(out, '\n');
    if (str_equal(before->text, after->text))
        return;
    add_path(out, "--- ", "a/", before->path);
    add_path(out, "\n+++ ", "b/", after->path);
    buf_add_char(out, '\n');
    add_hunks(out, before->text, after->text);
}
