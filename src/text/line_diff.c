/*  split into lines --> set equal lines at both ends aside --> number the rest by their content
 *      --> mark those that the other side lacks --> halve what remains again and again, by Myers's search from both
 *      ends --> move each run of changes to where git puts it
 *
 * Each stage is a function that does a little of its work, and says whether it is finished. */
#include "text/line_diff.h"

#include <stdlib.h>

#include "base/array.h"
#include "text/lines.h"

/* A search that gets this far without meeting its other end settles for its best point, so the result may be longer
 * than the shortest. */
enum { MAX_DISTANCE = 400 };
/* In units of about two nanoseconds. */
enum { STEP_WORK = 400 * 1000, LINE_WORK = 4 };

/* Part of both sides, by positions in their `numbers`. */
struct box {
    int from[2], to[2];
};

/* The search for the middle of a box whose first lines differ, and whose last lines do too. */
struct halving {
    struct box box;
    int distance; /* the number of changes on the paths that are followed next; 0 between two boxes */
    /* For each end and each diagonal (old lines minus new lines), the most old lines that a path can pass, or -1. */
    int reach[2][2 * MAX_DISTANCE + 3];
    int best_x, best_y;
};

/* A run of changed lines, which may be empty, and the one of the other side that lies between the same equal lines. */
struct run {
    struct diff_side *side, *other;
    int from, to, other_from, other_to;
    enum { RUN_NEW, RUN_RISING, RUN_FALLING, RUN_RETURNING } motion;
    int len; /* when it last began to rise */
    bool meets_change;
};

struct line_search {
    struct arena *arena;
    struct diff_side *sides[2];
    size_t stage;
    int64_t work;
    struct str unsplit[2];
    struct box middle; /* by line */
    int middle_count[2];
    int handled; /* of the middle's lines, the old ones first, by the present stage */
    /* A line's number is 1 plus the index, among the middle's lines, of the first that has its text. */
    int *numbers[2];
    uint8_t *found_in; /* by number: a bit for each side */
    int *slots;        /* a hash table of numbers */
    uint32_t mask;
    struct box matched; /* the lines that both sides have */
    int *lines[2];      /* the line that each of those stands for */
    struct buf *boxes;  /* a stack of those that remain */
    struct halving halving;
    struct run run;
};

/* Unlike arena_alloc, calloc leaves a large array's pages untouched until they are used. */
static void *new_array(struct arena *arena, size_t count, size_t size)
{
    struct buf *array = arena_buf(arena);
    *array = (struct buf){must(calloc(count + 1, size)), count * size, (count + 1) * size};
    return array->data;
}

static struct diff_side new_side(struct arena *arena, struct str text)
{
    size_t most = (size_t)count_line_breaks(text) + 1;
    return (struct diff_side){text.data, new_array(arena, most, sizeof(uint32_t)),
                              new_array(arena, most, sizeof(bool))};
}

struct line_diff *line_diff_new(struct arena *arena, struct str before, struct str after)
{
    struct line_diff *diff = ARENA_MAKE(arena, struct line_diff, new_side(arena, before), new_side(arena, after));
    diff->search = ARENA_MAKE(arena, struct line_search, arena, {&diff->old, &diff->new}, .unsplit = {before, after},
                              .boxes = arena_buf(arena), .run = {&diff->old, &diff->new});
    return diff;
}

struct str diff_side_lines(const struct diff_side *side, int from, int to)
{
    return from < to ? (struct str){side->text + side->starts[from], side->starts[to] - side->starts[from]} : STR("");
}

static struct str line_at(const struct diff_side *side, int line)
{
    return diff_side_lines(side, line, line + 1);
}

static bool lines_equal(struct line_search *search, struct str a, struct str b)
{
    search->work += (int64_t)a.len / 32;
    return str_equal(a, b);
}

static bool split_line(struct line_search *search)
{
    int side = search->unsplit[0].len == 0;
    struct diff_side *lines = search->sides[side];
    size_t len = take_line(&search->unsplit[side]).len;
    if (len == 0)
        return true;
    lines->starts[lines->count + 1] = lines->starts[lines->count] + (uint32_t)len;
    search->middle.to[side] = ++lines->count;
    search->work += (int64_t)len / 32;
    return false;
}

static bool has_both_sides(const struct box *box)
{
    return box->from[0] < box->to[0] && box->from[1] < box->to[1];
}

static bool skip_first_line(struct line_search *search)
{
    struct box *middle = &search->middle;
    if (!has_both_sides(middle) ||
        !lines_equal(search, line_at(search->sides[0], middle->from[0]), line_at(search->sides[1], middle->from[1])))
        return true;
    middle->from[1] = ++middle->from[0];
    return false;
}

static bool skip_last_line(struct line_search *search)
{
    struct box *middle = &search->middle;
    if (!has_both_sides(middle) || !lines_equal(search, line_at(search->sides[0], middle->to[0] - 1),
                                                line_at(search->sides[1], middle->to[1] - 1)))
        return true;
    middle->to[0]--;
    middle->to[1]--;
    return false;
}

static bool make_tables(struct line_search *search)
{
    size_t total = 0, slots = 2;
    for (int side = 0; side < 2; side++) {
        size_t count = (size_t)(search->middle_count[side] = search->middle.to[side] - search->middle.from[side]);
        search->numbers[side] = new_array(search->arena, count, sizeof(int));
        search->lines[side] = new_array(search->arena, count, sizeof(int));
        total += count;
    }
    while (slots < 2 * total)
        slots *= 2;
    search->found_in = new_array(search->arena, total, sizeof(uint8_t));
    search->slots = new_array(search->arena, slots, sizeof(int));
    search->mask = (uint32_t)slots - 1;
    return true;
}

/* One of the middle's lines. */
struct middle_line {
    int side, position, line;
};

static struct middle_line middle_line_at(const struct line_search *search, int index)
{
    int side = index >= search->middle_count[0], position = index - side * search->middle_count[0];
    return (struct middle_line){side, position, search->middle.from[side] + position};
}

static struct str middle_text(const struct line_search *search, int index)
{
    struct middle_line at = middle_line_at(search, index);
    return line_at(search->sides[at.side], at.line);
}

/* True, and ready for the next stage, once this one has handled all of the middle's lines. */
static bool ends_middle(struct line_search *search)
{
    if (search->handled < search->middle_count[0] + search->middle_count[1])
        return false;
    search->handled = 0;
    return true;
}

static bool number_line(struct line_search *search)
{
    if (ends_middle(search))
        return true;
    struct middle_line line = middle_line_at(search, search->handled);
    struct str text = middle_text(search, search->handled++);
    uint32_t at = (uint32_t)(hash_text(text) >> 32) & search->mask;
    for (; search->slots[at] && !str_equal(middle_text(search, search->slots[at] - 1), text); search->work += LINE_WORK)
        at = (at + 1) & search->mask;
    if (!search->slots[at])
        search->slots[at] = search->handled;
    search->found_in[search->slots[at]] |= (uint8_t)(1 << line.side);
    search->numbers[line.side][line.position] = search->slots[at];
    search->work += (int64_t)text.len + 32;
    return false;
}

static void push(struct line_search *search, struct box box)
{
    buf_add(search->boxes, (struct str){(const char *)&box, sizeof box});
}

static bool drop_unmatched_line(struct line_search *search)
{
    if (ends_middle(search)) {
        push(search, search->matched);
        return true;
    }
    struct middle_line at = middle_line_at(search, search->handled++);
    int number = search->numbers[at.side][at.position], *kept = &search->matched.to[at.side];
    if (search->found_in[number] & 1 << !at.side) {
        search->numbers[at.side][*kept] = number;
        search->lines[at.side][(*kept)++] = at.line;
    } else {
        search->sides[at.side]->changed[at.line] = true;
    }
    return false;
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

static void halve_at(struct line_search *search, bool from_end, int x, int y)
{
    const struct box *box = &search->halving.box;
    int old = position(box, 0, from_end, x), new = position(box, 1, from_end, y);
    push(search, (struct box){{box->from[0], box->from[1]}, {old, new}});
    push(search, (struct box){{old, new}, {box->to[0], box->to[1]}});
    search->halving.distance = 0;
}

/* Takes the paths from both ends one change further, and halves the box where two of them meet. */
static void extend_paths(struct line_search *search)
{
    struct halving *halving = &search->halving;
    const struct box *box = &halving->box;
    int *reach[2] = {&halving->reach[0][MAX_DISTANCE + 1], &halving->reach[1][MAX_DISTANCE + 1]};
    int width = box->to[0] - box->from[0], height = box->to[1] - box->from[1], distance = halving->distance++;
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
                halve_at(search, end, x, x - diagonal);
                return;
            }
            if (end == 0 && 2 * x - diagonal > halving->best_x + halving->best_y) {
                halving->best_x = x;
                halving->best_y = x - diagonal;
            }
        }
    }
    if (distance == MAX_DISTANCE)
        halve_at(search, false, halving->best_x, halving->best_y);
}

static void open_box(struct line_search *search)
{
    struct box box = ARRAY_ITEMS(search->boxes, struct box)[ARRAY_COUNT(search->boxes, struct box) - 1];
    search->boxes->len -= sizeof box;
    int head = count_equal(search, &box, false, 0, 0);
    box = (struct box){{box.from[0] + head, box.from[1] + head}, {box.to[0], box.to[1]}};
    int tail = count_equal(search, &box, true, 0, 0);
    box = (struct box){{box.from[0], box.from[1]}, {box.to[0] - tail, box.to[1] - tail}};
    if (has_both_sides(&box)) {
        struct halving *halving = &search->halving;
        halving->box = box;
        halving->distance = 1;
        halving->best_x = halving->best_y = 0;
        memset(halving->reach, -1, sizeof halving->reach);
        halving->reach[0][MAX_DISTANCE + 1] = halving->reach[1][MAX_DISTANCE + 1] = 0;
        search->work += 100;
        return;
    }
    for (int side = 0; side < 2; side++)
        for (int i = box.from[side]; i < box.to[side]; i++)
            search->sides[side]->changed[search->lines[side][i]] = true;
}

static bool search_boxes(struct line_search *search)
{
    if (search->halving.distance > 0)
        extend_paths(search);
    else if (search->boxes->len > 0)
        open_box(search);
    else
        return true;
    return false;
}

static void extend(const struct diff_side *side, int *from, int *to)
{
    while (*from > 0 && side->changed[*from - 1])
        --*from;
    while (side->changed[*to])
        ++*to;
}

/* Moves the run by one line, if the text stays the same, and joins it with any run that it then touches. */
static bool slide(struct line_search *search, bool down)
{
    struct run *run = &search->run;
    int entering = down ? run->to : run->from - 1, leaving = down ? run->from : run->to - 1;
    if (entering < 0 || entering == run->side->count ||
        !lines_equal(search, line_at(run->side, entering), line_at(run->side, leaving)))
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

/* Among repeated lines a run could stand in several places. It goes up and down until it has joined all that it can,
 * and then stays opposite a change if it passed one, and else last. Returns whether it has come to rest. */
static bool move_run(struct line_search *search)
{
    struct run *run = &search->run;
    switch (run->motion) {
    case RUN_NEW:
        extend(run->side, &run->from, &run->to);
        extend(run->other, &run->other_from, &run->other_to);
        run->len = run->to - run->from;
        run->motion = RUN_RISING;
        return run->len == 0;
    case RUN_RISING:
        if (!slide(search, false)) {
            run->meets_change = false;
            run->motion = RUN_FALLING;
        }
        return false;
    case RUN_FALLING:
        run->meets_change |= run->other_from < run->other_to;
        if (!slide(search, true)) {
            run->motion = run->len == run->to - run->from ? RUN_RETURNING : RUN_RISING;
            run->len = run->to - run->from;
        }
        return false;
    default:
        return !run->meets_change || run->other_from < run->other_to || !slide(search, false);
    }
}

/* It ends by setting up the same for the other side. */
static bool settle_runs(struct line_search *search)
{
    const struct run *run = &search->run;
    if (run->to > run->side->count) {
        search->run = (struct run){run->other, run->side};
        return true;
    }
    if (move_run(search))
        search->run =
            (struct run){run->side, run->other, run->to + 1, run->to + 1, run->other_to + 1, run->other_to + 1};
    return false;
}

bool line_diff_step(struct line_diff *diff)
{
    static bool (*const stages[])(struct line_search * search) = {split_line,   skip_first_line, skip_last_line,
                                                                  make_tables,  number_line,     drop_unmatched_line,
                                                                  search_boxes, settle_runs,     settle_runs};
    struct line_search *search = diff->search;
    for (search->work = 0; search->stage < COUNT_OF(stages) && search->work < STEP_WORK; search->work += LINE_WORK)
        search->stage += stages[search->stage](search);
    return search->stage < COUNT_OF(stages);
}
