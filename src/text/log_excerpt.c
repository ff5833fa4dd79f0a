/* Each place gives the lines around it a share of its weight, which falls with their distance. The lines that are worth
 * most fill the budget, and are then put in an order for reading. */
#include "text/log_excerpt.h"

#include <stdlib.h>

#include "text/lines.h"
#include "text/log_quote.h"
#include "text/log_signature.h"

enum {
    CONTEXT_WIDTH = 200,
    BYTES_PER_WIDE_LINE = 1300, /* of the budget, for each error that is quoted at LOG_QUOTE_WIDTH */
    RECENT_LINES = 400,         /* always held, since the step may end at any line */
    HELD_PER_HALVING = 6,       /* lines held around a sign, for each that its row names */
    LINES_PER_TRIM = 2000,
    TYPICAL_LINE_BYTES = 60,
    SHORT_LINE_BYTES = 20,
};

/* Filler is what is routine, a passed test, a deep stack frame, or one of many lines that differ only in numbers. */
enum { USEFUL_FRAMES = 10, USEFUL_COPIES = 12 };
static const double FILLER_SHARE = 0.05; /* of its worth that it keeps */
/* How many lines of distance a line counts as. */
static const double FILLER_LENGTH = 0.1;
static const double PASSED_LENGTH = 4;  /* from a sign: what lies beyond a passed test is about another test */
static const double DETAIL_SHARE = 0.5; /* of its length, for a line that is indented under a sign */
static const double BYTES_SHARE = 0.5;  /* of an ordinary line's length that depends on its bytes */
static const double FIRST_REACH = 1.5;  /* how much farther the weightiest sign reaches, so that it is shown whole */
static const double AGREEMENT = 0.3;    /* what a line gains from each place but the one that gives it most */

struct line {
    int64_t number;
    const struct log_sign *sign;
    uint32_t start, len; /* in the excerpt's text */
    enum log_context context;
    bool starts_step;
    bool is_kept; /* for trimming */
    /* For writing: */
    bool is_filler, is_place, is_wide, is_chosen;
    float worth; /* the most that one place gives it, until all have given */
    float total; /* what all places give it */
    float rank;  /* the higher, the earlier it is quoted */
};

struct log_excerpt {
    struct arena *arena;
    struct log_signs *signs;
    struct buf *text, *lines; /* `lines` is an array of struct line, in the log's order */
    size_t added;             /* since the last trim */
    int64_t step_line;
};

static struct line *first_line(const struct log_excerpt *excerpt)
{
    return (struct line *)(void *)excerpt->lines->data;
}

static size_t line_count(const struct log_excerpt *excerpt)
{
    return excerpt->lines->len / sizeof(struct line);
}

static struct str line_text(const struct log_excerpt *excerpt, const struct line *line)
{
    return (struct str){buf_str(excerpt->text).data + line->start, line->len};
}

static bool ends_step(const struct log_sign *sign)
{
    return sign->role == LOG_STEP_FAILED;
}

static bool reports_error(const struct log_sign *sign)
{
    return sign && sign->role >= LOG_MESSAGE && sign->role <= LOG_ANNOTATION;
}

const struct log_place *log_weightiest(const struct log_place *places, size_t count, bool is_end)
{
    const struct log_place *best = NULL;
    for (const struct log_place *place = places; place < places + count; place++)
        if ((is_end ? ends_step(place->sign) : place->sign->role <= LOG_ANNOTATION) &&
            (!best || place->weight > best->weight))
            best = place;
    return best;
}

struct log_excerpt *log_excerpt_new(struct arena *arena, struct log_signs *signs)
{
    return ARENA_MAKE(arena, struct log_excerpt, arena, signs, arena_buf(arena), arena_buf(arena));
}

bool log_excerpt_add(struct log_excerpt *excerpt, int64_t number, struct str text, const struct log_sign *sign)
{
    /* One byte more is held, so that clipping it shows that there was more. */
    text = str_head(text, (reports_error(sign) ? LOG_QUOTE_WIDTH : CONTEXT_WIDTH) + 1);
    *(struct line *)(void *)buf_reserve(excerpt->lines, sizeof(struct line)) =
        (struct line){number, sign, (uint32_t)excerpt->text->len, (uint32_t)text.len};
    excerpt->lines->len += sizeof(struct line);
    buf_add(excerpt->text, text);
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

static struct line *find_line(const struct log_excerpt *excerpt, int64_t number)
{
    size_t i = index_of(excerpt, number);
    return i < line_count(excerpt) && first_line(excerpt)[i].number == number ? &first_line(excerpt)[i] : NULL;
}

/* The indexes of the lines that a place may bring into the excerpt; `to` is past the last. */
struct span {
    size_t from, to;
};

static struct span reach_of(const struct log_excerpt *excerpt, const struct log_place *place)
{
    int before = place->sign->before * HELD_PER_HALVING, after = place->sign->after * HELD_PER_HALVING;
    if (ends_step(place->sign)) /* the first step to fail gets all the recent lines, and later ones fewer */
        before = (int)(RECENT_LINES * place->weight / place->sign->weight);
    return (struct span){index_of(excerpt, place->line - before), index_of(excerpt, place->line + after + 1)};
}

void log_excerpt_trim(struct log_excerpt *excerpt, const struct log_place *places, size_t count)
{
    struct line *lines = first_line(excerpt);
    for (size_t i = 0; i < count; i++)
        for (struct span span = reach_of(excerpt, &places[i]); span.from < span.to; span.from++)
            lines[span.from].is_kept = true;
    size_t held = line_count(excerpt), kept = 0, bytes = 0;
    for (size_t i = 0; i < held; i++) {
        if (!lines[i].is_kept && i + RECENT_LINES < held && lines[i].number != excerpt->step_line)
            continue;
        if (lines[i].start != bytes)
            memmove(excerpt->text->data + bytes, excerpt->text->data + lines[i].start, lines[i].len);
        lines[i].start = (uint32_t)bytes;
        lines[i].is_kept = false;
        bytes += lines[i].len;
        lines[kept++] = lines[i];
    }
    excerpt->text->len = bytes;
    excerpt->lines->len = kept * sizeof *lines;
    excerpt->added = 0;
}

void log_excerpt_start_step(struct log_excerpt *excerpt, int64_t number)
{
    struct line *line = find_line(excerpt, number);
    if (line)
        line->starts_step = true;
    excerpt->step_line = number;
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
    const struct line *line = find_line(excerpt, number);
    return line ? line_text(excerpt, line) : (struct str){0};
}

static void classify(struct log_excerpt *excerpt)
{
    int frames = 0;
    for (size_t i = 0; i < line_count(excerpt); i++) {
        struct line *line = &first_line(excerpt)[i];
        struct str text = line_text(excerpt, line);
        if (line->context == LOG_ORDINARY && !reports_error(line->sign))
            line->context = log_context_of(excerpt->signs, text);
        if (text.len > CONTEXT_WIDTH && line->context == LOG_BLANK)
            line->context = LOG_ORDINARY; /* its end is not held */
        else if (str_trim(text).len == 0 && text.len <= CONTEXT_WIDTH)
            line->context = LOG_BLANK;
        frames = line->context == LOG_STACK_FRAME ? frames + 1 : 0;
        line->is_filler = line->context == LOG_PASSED || line->context == LOG_ROUTINE || frames > USEFUL_FRAMES;
    }
}

static size_t indentation_of(const struct log_excerpt *excerpt, const struct line *line)
{
    return str_while(line_text(excerpt, line), " \t").len;
}

static double length_of(const struct line *line, const struct log_place *place)
{
    if (line->context == LOG_PASSED && !ends_step(place->sign))
        return PASSED_LENGTH;
    if (line->context == LOG_BLANK || line->is_filler)
        return FILLER_LENGTH;
    return 1 - BYTES_SHARE + BYTES_SHARE * MIN(line->len, (uint32_t)CONTEXT_WIDTH) / TYPICAL_LINE_BYTES;
}

static void give_worth(struct line *line, const struct log_place *place, double halvings)
{
    float worth = (float)(place->weight / (1 + halvings * halvings));
    line->worth = MAX(line->worth, worth);
    line->total += worth;
}

/* Whether `line` and the next line held are neighbours in the log. */
static bool is_followed(const struct line *line)
{
    return line[1].number == line->number + 1;
}

static bool is_last_of_step(const struct line *line)
{
    return line[1].starts_step || (line->sign && ends_step(line->sign));
}

/* A sign has no context beyond its step. The end of a step has, at twice the distance, since a step that says
 * little may only report another's failure. */
static void spread_backwards(struct line *line, const struct line *first, const struct log_place *place, double halving)
{
    for (double distance = 0; line > first && is_followed(line - 1);) {
        line--;
        if (is_last_of_step(line) && !ends_step(place->sign))
            return;
        distance = distance * (line[1].starts_step ? 2 : 1) + length_of(line, place);
        give_worth(line, place, distance / halving);
    }
}

static void spread_forwards(const struct log_excerpt *excerpt, struct line *line, const struct line *last,
                            const struct log_place *place, double halving)
{
    size_t indentation = indentation_of(excerpt, line);
    bool is_detail = true;
    for (double distance = 0; line < last && is_followed(line) && !is_last_of_step(line);) {
        line++;
        is_detail &= line->context == LOG_BLANK || indentation_of(excerpt, line) > indentation;
        distance += length_of(line, place) * (is_detail && !line->is_filler ? DETAIL_SHARE : 1);
        give_worth(line, place, distance / halving);
    }
}

static void appraise(struct log_excerpt *excerpt, const struct log_place *places, size_t count)
{
    const struct log_place *first_failure = log_weightiest(places, count, false);
    struct line *lines = first_line(excerpt);
    for (const struct log_place *place = places; place < places + count; place++) {
        struct line *line = find_line(excerpt, place->line);
        struct span span = reach_of(excerpt, place);
        double reach = place == first_failure ? FIRST_REACH : 1;
        give_worth(line, place, 0);
        line->is_place = true;
        /* The runner's lines are read after any clear sign. */
        line->rank = MAX(line->rank, (float)(place->sign->role > LOG_ANNOTATION ? place->weight / 2 : place->weight));
        spread_backwards(line, &lines[span.from], place, place->sign->before);
        spread_forwards(excerpt, line, &lines[span.to - 1], place, place->sign->after * reach);
    }
    for (struct line *line = lines; line < lines + line_count(excerpt); line++) {
        line->worth += MIN((float)AGREEMENT * (line->total - line->worth), line->worth);
        if (line->is_filler && !line->is_place)
            line->worth *= (float)FILLER_SHARE;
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
        if (line->context != LOG_BLANK)
            return line;
    }
    return NULL;
}

static bool is_read_with(const struct line *previous, const struct line *line)
{
    enum { NEAR_LINES = 30 };
    return line->number - previous->number <= NEAR_LINES && !line->starts_step;
}

/* Whether it would be quoted next to a line that is already chosen, with no gap between them. */
static bool adjoins_chosen(const struct log_excerpt *excerpt, const struct line *line, int direction)
{
    const struct line *next = neighbour(excerpt, line, direction);
    return next && next->is_chosen && (direction < 0 ? is_read_with(next, line) : is_read_with(line, next));
}

static void add_text(struct buf *out, const struct log_excerpt *excerpt, const struct line *line)
{
    log_add_clipped(out, line_text(excerpt, line), 0, line->is_wide ? LOG_QUOTE_WIDTH : CONTEXT_WIDTH);
    buf_add_char(out, '\n');
}

/* Takes lines in the order given while they fit. Each run of lines pays for one mark of a gap. */
static void choose(struct log_excerpt *excerpt, struct line **lines, size_t count, size_t budget)
{
    struct buf *quote = arena_buf(excerpt->arena);
    size_t gap = strlen("--\n"), room = budget + gap, wide_lines = 1 + budget / BYTES_PER_WIDE_LINE;
    for (size_t i = 0; i < count; i++) {
        lines[i]->is_wide = wide_lines > 0 && lines[i]->len > CONTEXT_WIDTH && reports_error(lines[i]->sign);
        wide_lines -= lines[i]->is_wide;
        quote->len = 0;
        log_add_number(quote, 0, lines[i]->number, false);
        add_text(quote, excerpt, lines[i]);
        size_t cost = quote->len + gap;
        cost -= MIN(cost, gap * (size_t)(adjoins_chosen(excerpt, lines[i], -1) + adjoins_chosen(excerpt, lines[i], 1)));
        if (cost <= room) {
            lines[i]->is_chosen = true;
            room -= cost;
        } else if (room < CONTEXT_WIDTH / 2 && room < budget) {
            break; /* stray short lines would explain nothing */
        }
    }
}

/* Sorts by worth, and makes filler of what worthier lines already say. */
static void sort_by_worth(const struct log_excerpt *excerpt, struct line **lines, size_t count)
{
    struct log_copies *equal = ARENA_NEW(excerpt->arena, struct log_copies);
    struct log_copies *similar = ARENA_NEW(excerpt->arena, struct log_copies);
    qsort(lines, count, sizeof(struct line *), compare_worth);
    for (size_t i = 0; i < count; i++) {
        struct str text = line_text(excerpt, lines[i]);
        if (text.len > SHORT_LINE_BYTES && (log_copies_add(equal, hash_text(text)) > 0 ||
                                            log_copies_add(similar, log_signature(text, STR(""))) >= USEFUL_COPIES))
            lines[i]->worth *= (float)FILLER_SHARE;
    }
    qsort(lines, count, sizeof(struct line *), compare_worth);
}

/* Lines of a step that are near each other stay in the log's order, and stand where the best place among them would. */
static void sort_for_reading(struct line **lines, size_t count)
{
    qsort(lines, count, sizeof(struct line *), compare_numbers);
    for (size_t start = 0, end; start < count; start = end) {
        float rank = lines[start]->rank;
        for (end = start + 1; end < count && is_read_with(lines[end - 1], lines[end]); end++)
            rank = MAX(rank, lines[end]->rank);
        for (size_t i = start; i < end; i++)
            lines[i]->rank = rank;
    }
    qsort(lines, count, sizeof(struct line *), compare_ranks);
}

void log_excerpt_write(struct log_excerpt *excerpt, const struct log_place *places, size_t count, size_t budget,
                       struct buf *out)
{
    if (count == 0)
        return;
    classify(excerpt);
    appraise(excerpt, places, count);
    struct line **lines = ARENA_ARRAY(excerpt->arena, struct line *, line_count(excerpt) + 1);
    size_t wanted = 0, chosen = 0;
    for (size_t i = 0; i < line_count(excerpt); i++)
        if (first_line(excerpt)[i].worth > 0 && first_line(excerpt)[i].context != LOG_BLANK)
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
        bool matters = line->is_place && line->sign && line->sign->role > LOG_SUMMARY;
        log_add_number(out, follows ? 0 : lines[i - 1]->number, line->number, matters);
        add_text(out, excerpt, line);
    }
}
