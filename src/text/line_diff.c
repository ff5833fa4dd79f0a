/* Equal lines at both ends are set aside, the rest are numbered by their content, and those that the other side lacks
 * are changed for certain. What remains goes through Myers's search from both ends, which halves it again and again.
 * At last each run of changes is moved to where git puts it. */
#include "text/line_diff.h"

#include "text/lines.h"

/* A search that gets this far without meeting its other end settles for its best point, so the result may be longer
 * than the shortest. */
enum { MAX_DISTANCE = 400, STEP_WORK = 200 * 1000 };

/* Part of both sides, by positions in their `numbers`. */
struct box {
    int from[2], to[2];
};

struct distinct_line {
    struct str text;
    bool is_in[2];
};

struct line_search {
    struct diff_side *sides[2];
    struct box middle; /* by line */
    int numbered[2];   /* lines of the middle so far */
    int *numbers[2];   /* each an index in `distinct` */
    int *lines[2];     /* the line that a position stands for, once the unmatched ones are dropped */
    struct distinct_line *distinct;
    uint32_t *slots, mask; /* a hash table of indexes in `distinct`, which starts at 1 */
    uint32_t distinct_count;
    struct buf *boxes; /* a stack of those that remain */
    int64_t work;
};

static struct diff_side split_lines(struct arena *arena, struct str text)
{
    size_t most = (size_t)count_line_breaks(text) + 2;
    struct diff_side side = {text.data, ARENA_ARRAY(arena, uint32_t, most), ARENA_ARRAY(arena, bool, most)};
    for (struct str rest = text; rest.len > 0; side.count++)
        side.starts[side.count + 1] = side.starts[side.count] + (uint32_t)take_line(&rest).len;
    return side;
}

struct str diff_side_lines(const struct diff_side *side, int from, int to)
{
    return from < to ? (struct str){side->text + side->starts[from], side->starts[to] - side->starts[from]} : STR("");
}

static bool lines_equal(const struct diff_side *a, int in_a, const struct diff_side *b, int in_b)
{
    return str_equal(diff_side_lines(a, in_a, in_a + 1), diff_side_lines(b, in_b, in_b + 1));
}

struct line_diff *line_diff_new(struct arena *arena, struct str before, struct str after)
{
    struct line_diff *diff = ARENA_MAKE(arena, struct line_diff, split_lines(arena, before), split_lines(arena, after),
                                        ARENA_NEW(arena, struct line_search));
    int from = 0, old_end = diff->old.count, new_end = diff->new.count;
    while (from < MIN(old_end, new_end) && lines_equal(&diff->old, from, &diff->new, from))
        from++;
    for (; from < MIN(old_end, new_end) && lines_equal(&diff->old, old_end - 1, &diff->new, new_end - 1); new_end--)
        old_end--;
    size_t total = (size_t)(old_end + new_end - 2 * from), slots = 2;
    while (slots < 2 * total)
        slots *= 2;
    struct line_search *search = diff->search;
    *search = (struct line_search){{&diff->old, &diff->new},
                                   {{from, from}, {old_end, new_end}},
                                   .distinct = ARENA_ARRAY(arena, struct distinct_line, total + 1),
                                   .slots = ARENA_ARRAY(arena, uint32_t, slots),
                                   .mask = (uint32_t)slots - 1,
                                   .boxes = arena_buf(arena)};
    for (int side = 0; side < 2; side++) {
        search->numbers[side] = ARENA_ARRAY(arena, int, (size_t)(search->middle.to[side] - from));
        search->lines[side] = ARENA_ARRAY(arena, int, (size_t)(search->middle.to[side] - from));
    }
    return diff;
}

static void number_line(struct line_search *search, int side)
{
    int line = search->middle.from[side] + search->numbered[side];
    struct str text = diff_side_lines(search->sides[side], line, line + 1);
    uint32_t at = (uint32_t)(hash_text(text) >> 32) & search->mask;
    for (; search->slots[at] && !str_equal(search->distinct[search->slots[at]].text, text); search->work++)
        at = (at + 1) & search->mask;
    if (!search->slots[at])
        search->distinct[search->slots[at] = ++search->distinct_count].text = text;
    search->distinct[search->slots[at]].is_in[side] = true;
    search->numbers[side][search->numbered[side]++] = (int)search->slots[at];
    search->work += (int64_t)text.len / 2 + 16;
}

static void push(struct line_search *search, struct box box)
{
    buf_add(search->boxes, (struct str){(const char *)&box, sizeof box});
}

static void drop_unmatched(struct line_search *search)
{
    struct box kept = {0};
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < search->numbered[side]; i++) {
            int number = search->numbers[side][i], line = search->middle.from[side] + i;
            search->sides[side]->changed[line] = !search->distinct[number].is_in[!side];
            if (!search->sides[side]->changed[line]) {
                search->numbers[side][kept.to[side]] = number;
                search->lines[side][kept.to[side]++] = line;
            }
        }
    }
    push(search, kept);
}

/* The position that lies `steps` into a box from its start, or from its end. */
static int position(const struct box *box, int side, bool from_end, int steps)
{
    return from_end ? box->to[side] - steps : box->from[side] + steps;
}

/* Follows equal lines from the point that is `x` old and `y` new lines into the box. Returns how many there are. */
static int count_equal(struct line_search *search, const struct box *box, bool from_end, int x, int y)
{
    int most = MIN(box->to[0] - box->from[0] - x, box->to[1] - box->from[1] - y), count = 0;
    while (count < most && search->numbers[0][position(box, 0, from_end, x + count) - from_end] ==
                               search->numbers[1][position(box, 1, from_end, y + count) - from_end])
        count++;
    search->work += count + 1;
    return count;
}

static void halve_at(struct line_search *search, const struct box *box, bool from_end, int x, int y)
{
    int old = position(box, 0, from_end, x), new = position(box, 1, from_end, y);
    push(search, (struct box){{box->from[0], box->from[1]}, {old, new}});
    push(search, (struct box){{old, new}, {box->to[0], box->to[1]}});
}

/* The box's first lines differ, and so do its last. `reach` holds, for each end and each diagonal (old lines minus new
 * lines), the most old lines that a path with `distance` changes can pass, or -1. */
static void halve(struct line_search *search, const struct box *box)
{
    int table[2][2 * MAX_DISTANCE + 3], *reach[2] = {&table[0][MAX_DISTANCE + 1], &table[1][MAX_DISTANCE + 1]};
    int width = box->to[0] - box->from[0], height = box->to[1] - box->from[1], best_x = 0, best_y = 0;
    memset(table, -1, sizeof table);
    reach[0][0] = reach[1][0] = 0;
    search->work += 100;
    for (int distance = 1; distance <= MAX_DISTANCE; distance++) {
        for (int end = 0; end < 2; end++) {
            for (int diagonal = distance; diagonal >= -distance; diagonal -= 2) {
                int above = reach[end][diagonal + 1], before = reach[end][diagonal - 1];
                int x = MAX(above - diagonal <= height ? above : -1, before >= 0 && before < width ? before + 1 : -1);
                if (x < 0)
                    continue;
                x = reach[end][diagonal] = x + count_equal(search, box, end, x, x - diagonal);
                int opposite = width - height - diagonal;
                if (opposite >= -distance && opposite <= distance && reach[!end][opposite] >= 0 &&
                    x + reach[!end][opposite] >= width) {
                    halve_at(search, box, end, x, x - diagonal);
                    return;
                }
                if (end == 0 && 2 * x - diagonal > best_x + best_y) {
                    best_x = x;
                    best_y = x - diagonal;
                }
            }
        }
    }
    halve_at(search, box, false, best_x, best_y);
}

static void search_box(struct line_search *search)
{
    struct box box;
    search->boxes->len -= sizeof box;
    memcpy(&box, search->boxes->data + search->boxes->len, sizeof box);
    int head = count_equal(search, &box, false, 0, 0);
    box = (struct box){{box.from[0] + head, box.from[1] + head}, {box.to[0], box.to[1]}};
    int tail = count_equal(search, &box, true, 0, 0);
    box = (struct box){{box.from[0], box.from[1]}, {box.to[0] - tail, box.to[1] - tail}};
    if (box.from[0] < box.to[0] && box.from[1] < box.to[1]) {
        halve(search, &box);
        return;
    }
    for (int side = 0; side < 2; side++)
        for (int i = box.from[side]; i < box.to[side]; i++)
            search->sides[side]->changed[search->lines[side][i]] = true;
}

/* A run of changed lines, which may be empty, and the one of the other side that lies between the same equal lines. */
struct run {
    struct diff_side *side, *other;
    int from, to, other_from, other_to;
};

static void extend(const struct diff_side *side, int *from, int *to)
{
    while (*from > 0 && side->changed[*from - 1])
        --*from;
    while (side->changed[*to])
        ++*to;
}

/* Moves the run by one line, if the text stays the same, and joins it with any run that it then touches. */
static bool slide(struct run *run, bool down)
{
    int entering = down ? run->to : run->from - 1, leaving = down ? run->from : run->to - 1;
    if (entering < 0 || entering == run->side->count || !lines_equal(run->side, entering, run->side, leaving))
        return false;
    run->side->changed[entering] = true;
    run->side->changed[leaving] = false;
    run->from += down ? 1 : -1;
    run->to += down ? 1 : -1;
    run->other_from = run->other_to = down ? run->other_to + 1 : run->other_from - 1;
    extend(run->side, &run->from, &run->to);
    extend(run->other, &run->other_from, &run->other_to);
    return true;
}

/* Among repeated lines a run could stand in several places. It goes opposite a change if it can, and else last. */
static void settle(struct run *run)
{
    bool meets_change = false;
    for (int len = 0; len != run->to - run->from;) {
        len = run->to - run->from;
        while (slide(run, false))
            continue;
        for (meets_change = run->other_from < run->other_to; slide(run, true);)
            meets_change |= run->other_from < run->other_to;
    }
    while (meets_change && run->other_from == run->other_to && slide(run, false))
        continue;
}

static void settle_runs(struct diff_side *side, struct diff_side *other)
{
    for (struct run run = {side, other}; run.to <= side->count; run.from = ++run.to, run.other_from = ++run.other_to) {
        extend(side, &run.from, &run.to);
        extend(other, &run.other_from, &run.other_to);
        settle(&run);
    }
}

static bool is_numbered(const struct line_search *search, int side)
{
    return search->middle.from[side] + search->numbered[side] == search->middle.to[side];
}

bool line_diff_step(struct line_diff *diff)
{
    struct line_search *search = diff->search;
    search->work = 0;
    for (int side = 0; side < 2; side++)
        while (!is_numbered(search, side) && search->work < STEP_WORK)
            number_line(search, side);
    if (search->work >= STEP_WORK)
        return true;
    if (!search->boxes->data)
        drop_unmatched(search);
    while (search->boxes->len > 0 && search->work < STEP_WORK)
        search_box(search);
    if (search->boxes->len > 0)
        return true;
    settle_runs(&diff->old, &diff->new);
    settle_runs(&diff->new, &diff->old);
    return false;
}
