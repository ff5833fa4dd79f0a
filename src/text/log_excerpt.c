#include "text/log_excerpt.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "text/log_quote.h"

enum {
    CONTEXT_WIDTH = 200,
    RECENT_LINES = 400,   /* always held, since the step may end at any line */
    HELD_PER_HALVING = 6, /* lines held around a sign, for each that its row names */
    LINES_PER_TRIM = 1000,
    TYPICAL_LINE_BYTES = 60,
    USEFUL_FRAMES = 10, /* of one stack trace */
};

/* The share of its worth that a line keeps. */
static const double FILLER_SHARE = 0.05; /* if it is routine, a passed test, a deep stack frame, or a copy */
/* How many lines of distance a line counts as. */
static const double FILLER_LENGTH = 0.1;
static const double PASSED_LENGTH = 4; /* from a sign: what lies beyond a passed test is about another test */
static const double BYTES_SHARE = 0.5; /* of an ordinary line's length that depends on its bytes */
static const double AGREEMENT = 0.3;   /* what a line gains from each place but the one that gives it most */

struct line {
    int64_t number;
    size_t start, len; /* in the excerpt's text */
    const struct log_sign *sign;
    enum log_context context;
    /* For writing: */
    bool is_blank, is_filler, is_place, is_chosen;
    double worth, total, rank;
};

struct log_excerpt {
    struct arena *arena;
    struct log_signs *signs;
    struct buf *text, *lines; /* `lines` is an array of struct line, in the log's order */
    size_t added;             /* since the last trim */
};

static struct line *first_line(const struct log_excerpt *excerpt)
{
    return (struct line *)(void *)excerpt->lines->data;
}

static size_t line_count(const struct log_excerpt *excerpt)
{
    return excerpt->lines->len / sizeof(struct line);
}

static struct str text_of(const struct log_excerpt *excerpt, const struct line *line)
{
    return (struct str){buf_str(excerpt->text).data + line->start, line->len};
}

static bool ends_step(const struct log_sign *sign)
{
    return sign->role == LOG_STEP_FAILED;
}

static size_t width_of(const struct line *line)
{
    return line->sign && line->sign->role != LOG_HINT && !ends_step(line->sign) ? LOG_QUOTE_WIDTH : CONTEXT_WIDTH;
}

struct log_excerpt *log_excerpt_new(struct arena *arena, struct log_signs *signs)
{
    struct log_excerpt *excerpt = ARENA_NEW(arena, struct log_excerpt);
    *excerpt = (struct log_excerpt){arena, signs, arena_buf(arena), arena_buf(arena)};
    return excerpt;
}

bool log_excerpt_add(struct log_excerpt *excerpt, int64_t number, struct str text, const struct log_sign *sign)
{
    struct line line = {number, excerpt->text->len, .sign = sign};
    line.len = MIN(text.len, width_of(&line) + 1); /* one byte more, so that clipping it shows that there was more */
    buf_add(excerpt->text, str_head(text, line.len));
    buf_add(excerpt->lines, (struct str){(const char *)&line, sizeof line});
    return ++excerpt->added >= LINES_PER_TRIM;
}

/* The index of the first line held whose number is at least this. */
static size_t index_of(const struct log_excerpt *excerpt, int64_t number)
{
    size_t low = 0, high = line_count(excerpt);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (first_line(excerpt)[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The indexes of the lines that a place may bring into the excerpt; `to` is past the last. */
struct span {
    size_t from, to;
};

static struct span span_of(const struct log_excerpt *excerpt, const struct log_place *place)
{
    int before = ends_step(place->sign) ? RECENT_LINES : place->sign->before * HELD_PER_HALVING;
    int after = place->sign->after * HELD_PER_HALVING;
    return (struct span){index_of(excerpt, place->line - before), index_of(excerpt, place->line + after + 1)};
}

void log_excerpt_trim(struct log_excerpt *excerpt, const struct log_place *places, size_t count)
{
    struct line *lines = first_line(excerpt);
    for (size_t i = 0; i < count; i++)
        for (struct span span = span_of(excerpt, &places[i]); span.from < span.to; span.from++)
            lines[span.from].is_chosen = true;
    size_t held = line_count(excerpt), kept = 0, bytes = 0;
    for (size_t i = 0; i < held; i++) {
        if (!lines[i].is_chosen && i + RECENT_LINES < held)
            continue;
        if (lines[i].start != bytes)
            memmove(excerpt->text->data + bytes, excerpt->text->data + lines[i].start, lines[i].len);
        lines[i].start = bytes;
        lines[i].is_chosen = false;
        bytes += lines[i].len;
        lines[kept++] = lines[i];
    }
    excerpt->text->len = bytes;
    excerpt->lines->len = kept * sizeof *lines;
    excerpt->added = 0;
}

void log_excerpt_set_routine(struct log_excerpt *excerpt, int64_t from_line)
{
    for (size_t i = index_of(excerpt, from_line); i < line_count(excerpt); i++) {
        first_line(excerpt)[i].context = LOG_ROUTINE;
        first_line(excerpt)[i].sign = NULL;
    }
}

struct str log_excerpt_line(const struct log_excerpt *excerpt, int64_t number)
{
    size_t i = index_of(excerpt, number);
    bool is_held = i < line_count(excerpt) && first_line(excerpt)[i].number == number;
    return is_held ? text_of(excerpt, &first_line(excerpt)[i]) : (struct str){0};
}

static void classify(struct log_excerpt *excerpt)
{
    int frames = 0;
    for (size_t i = 0; i < line_count(excerpt); i++) {
        struct line *line = &first_line(excerpt)[i];
        struct str text = text_of(excerpt, line);
        if (line->context == LOG_ORDINARY && !(line->sign && line->sign->role > LOG_HINT && line->sign->weight > 0))
            line->context = log_context_of(excerpt->signs, text);
        frames = line->context == LOG_STACK_FRAME ? frames + 1 : 0;
        line->is_blank = text.len <= width_of(line) && str_trim(text).len == 0;
        line->is_filler = line->context == LOG_PASSED || line->context == LOG_ROUTINE || frames > USEFUL_FRAMES;
    }
}

static double length_of(const struct line *line, const struct log_place *place)
{
    if (line->context == LOG_PASSED && !ends_step(place->sign))
        return PASSED_LENGTH;
    if (line->is_blank || line->is_filler)
        return FILLER_LENGTH;
    return 1 - BYTES_SHARE + BYTES_SHARE * (double)MIN(line->len, (size_t)CONTEXT_WIDTH) / TYPICAL_LINE_BYTES;
}

static void raise_worth(struct line *line, double worth)
{
    line->worth = MAX(line->worth, worth);
    line->total += worth;
}

/* Gives the lines on one side of a place a share of its weight, which falls with their distance. */
static void spread(struct line *line, size_t count, int direction, int halving, const struct log_place *place)
{
    double distance = 0;
    for (; count > 0 && line[direction].number == line->number + direction; count--) {
        line += direction;
        distance += length_of(line, place) / halving;
        raise_worth(line, place->weight / (1 + distance * distance));
    }
}

static void appraise(struct log_excerpt *excerpt, const struct log_place *places, size_t count)
{
    for (const struct log_place *place = places; place < places + count; place++) {
        size_t at = index_of(excerpt, place->line);
        struct span span = span_of(excerpt, place);
        struct line *line = &first_line(excerpt)[at];
        raise_worth(line, place->weight);
        line->is_place = true;
        line->rank = MAX(line->rank, ends_step(place->sign) ? place->weight / 4 : place->weight);
        spread(line, at - span.from, -1, place->sign->before, place);
        spread(line, span.to - at - 1, 1, place->sign->after, place);
    }
    for (size_t i = 0; i < line_count(excerpt); i++) {
        struct line *line = &first_line(excerpt)[i];
        line->worth += MIN(AGREEMENT * (line->total - line->worth), line->worth);
        line->worth *= line->is_filler && !line->is_place ? FILLER_SHARE : 1;
    }
}

static int compare_numbers(const void *left, const void *right)
{
    const struct line *a = *(struct line *const *)left, *b = *(struct line *const *)right;
    return (a->number > b->number) - (a->number < b->number);
}

static int compare_worth(const void *left, const void *right)
{
    const struct line *a = *(struct line *const *)left, *b = *(struct line *const *)right;
    return a->worth > b->worth ? -1 : a->worth < b->worth ? 1 : compare_numbers(left, right);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct line *a = *(struct line *const *)left, *b = *(struct line *const *)right;
    return a->rank > b->rank ? -1 : a->rank < b->rank ? 1 : compare_numbers(left, right);
}

/* The next line in that direction that is not blank, or NULL if it is not held. */
static const struct line *neighbour(const struct log_excerpt *excerpt, const struct line *line, int direction)
{
    const struct line *edge = first_line(excerpt) + (direction < 0 ? 0 : line_count(excerpt) - 1);
    while (line != edge && line[direction].number == line->number + direction) {
        line += direction;
        if (!line->is_blank)
            return line;
    }
    return NULL;
}

static bool adjoins_chosen(const struct log_excerpt *excerpt, const struct line *line, int direction)
{
    const struct line *next = neighbour(excerpt, line, direction);
    return next && next->is_chosen;
}

/* Takes lines in the order given while they fit. Each run of lines pays for one mark of a gap. */
static void choose(struct log_excerpt *excerpt, struct line **lines, size_t count, size_t budget)
{
    struct buf *quote = arena_buf(excerpt->arena);
    size_t gap = strlen("--\n"), room = budget + gap;
    for (size_t i = 0; i < count; i++) {
        quote->len = 0;
        log_add_number(quote, 0, lines[i]->number, false);
        log_add_clipped(quote, text_of(excerpt, lines[i]), 0, width_of(lines[i]));
        size_t cost = quote->len + strlen("\n") + gap;
        cost -= MIN(cost, gap * (size_t)(adjoins_chosen(excerpt, lines[i], -1) + adjoins_chosen(excerpt, lines[i], 1)));
        if (cost <= room) {
            lines[i]->is_chosen = true;
            room -= cost;
        } else if (room < CONTEXT_WIDTH / 2 && room < budget) {
            break; /* stray short lines would explain nothing */
        }
    }
}

/* Lowers the worth of a line whose text a worthier line has, and sorts them all by worth. */
static void sort_by_worth(const struct log_excerpt *excerpt, struct line **lines, size_t count)
{
    enum { COMPARED = 300, SHORT_LINE_BYTES = 20 };
    qsort(lines, count, sizeof(struct line *), compare_worth);
    for (size_t i = 1; i < count; i++) {
        struct str text = text_of(excerpt, lines[i]);
        size_t other = 0, end = text.len > SHORT_LINE_BYTES ? MIN(i, (size_t)COMPARED) : 0;
        while (other < end && !str_equal(text, text_of(excerpt, lines[other])))
            other++;
        lines[i]->worth *= other < end ? FILLER_SHARE : 1;
    }
    qsort(lines, count, sizeof(struct line *), compare_worth);
}

/* Lines that are near each other stay in the log's order, and stand where the best place among them would. */
static void sort_for_reading(struct line **lines, size_t count)
{
    enum { NEAR_LINES = 30 };
    qsort(lines, count, sizeof(struct line *), compare_numbers);
    for (size_t start = 0, end; start < count; start = end) {
        double rank = lines[start]->rank;
        for (end = start + 1; end < count && lines[end]->number - lines[end - 1]->number <= NEAR_LINES; end++)
            rank = MAX(rank, lines[end]->rank);
        for (size_t i = start; i < end; i++)
            lines[i]->rank = rank;
    }
    qsort(lines, count, sizeof(struct line *), compare_ranks);
}

void log_excerpt_write(struct log_excerpt *excerpt, const struct log_place *places, size_t count, size_t budget,
                       struct buf *out)
{
    classify(excerpt);
    appraise(excerpt, places, count);
    struct line **lines = ARENA_ARRAY(excerpt->arena, struct line *, line_count(excerpt) + 1);
    size_t wanted = 0, chosen = 0;
    for (size_t i = 0; i < line_count(excerpt); i++)
        if (first_line(excerpt)[i].worth > 0 && !first_line(excerpt)[i].is_blank)
            lines[wanted++] = &first_line(excerpt)[i];
    sort_by_worth(excerpt, lines, wanted);
    choose(excerpt, lines, wanted, budget);
    for (size_t i = 0; i < wanted; i++)
        if (lines[i]->is_chosen)
            lines[chosen++] = lines[i];
    sort_for_reading(lines, chosen);
    for (size_t i = 0; i < chosen; i++) {
        const struct line *line = lines[i];
        bool follows = i == 0 || neighbour(excerpt, line, -1) == lines[i - 1];
        bool matters = line->is_place && line->sign && line->sign->role != LOG_HINT;
        log_add_number(out, follows ? 0 : lines[i - 1]->number, line->number, matters);
        log_add_clipped(out, text_of(excerpt, line), 0, width_of(line));
        buf_add_char(out, '\n');
    }
}
