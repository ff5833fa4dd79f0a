#include "text/log_causes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "text/lines.h"
#include "text/log_quote.h"

enum {
    MAX_EXCERPTS = 32,
    CONTEXT_WIDTH = 200,
    /* One error often sets off others, so each further sign of a kind this near to the last counts for less. */
    BURST_GAP = 15,
    BURST_PENALTY = 6,
    /* A message that keeps coming back is more likely routine than fatal. */
    REPEAT_GAP = 200,
    REPEAT_PENALTY = 8,
    MAX_PENALTIES = 5,
    VOUCHED_BONUS = 10,
    MAX_LAG = 50,            /* behind the best excerpt, of those that are shown */
    BYTES_PER_EXCERPT = 500, /* on average: a larger budget shows more of them */
    QUOTE_OVERHEAD = 5,      /* around a line, beside its number: a gap, a mark and a line break */
};

static const struct log_sign end_of_log = {LOG_SIGN_TELLING, 12};

struct excerpt {
    int64_t line; /* of the sign */
    uint64_t signature;
    int score, repeats;
    bool vouched_for;
    int wanted;         /* further lines of context */
    int64_t first_line; /* of `text` */
    struct buf *text;   /* clipped lines */
};

struct log_causes {
    struct arena *arena;
    struct log_signs *signs;
    struct log_history history;
    int64_t last_line, collecting_until;
    struct {
        const struct log_sign *sign;
        int64_t line;
        int length;
    } burst;
    struct excerpt excerpts[MAX_EXCERPTS];
    size_t count;
};

struct log_causes *log_causes_new(struct arena *arena, struct log_signs *signs)
{
    struct log_causes *causes = ARENA_NEW(arena, struct log_causes);
    causes->arena = arena;
    causes->signs = signs;
    return causes;
}

/* FNV-1a without the digits, which are what differs between repeats: times, counters, addresses. */
static uint64_t signature_of(struct str line)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < MIN(line.len, (size_t)LOG_QUOTE_WIDTH); i++)
        if (line.data[i] < '0' || line.data[i] > '9')
            hash = (hash ^ (unsigned char)line.data[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static void add_line(struct excerpt *excerpt, struct str line, size_t width)
{
    log_add_clipped(excerpt->text, line, 0, width);
    buf_add_char(excerpt->text, '\n');
}

/* The output of a test that passed is no part of a failure, so context stops there. */
static void continue_excerpts(struct log_causes *causes, struct str line)
{
    bool passes = log_line_passes(causes->signs, line);
    for (struct excerpt *excerpt = causes->excerpts; excerpt < causes->excerpts + causes->count; excerpt++) {
        if (passes)
            excerpt->wanted = 0;
        if (excerpt->wanted > 0) {
            add_line(excerpt, line, CONTEXT_WIDTH);
            excerpt->wanted--;
        }
    }
}

static void begin_excerpt(struct log_causes *causes, struct excerpt *excerpt, const struct log_sign *sign)
{
    const struct log_history *history = &causes->history;
    int64_t first = excerpt->line = causes->last_line;
    while (first > MAX(excerpt->line - sign->before, 1) &&
           !log_line_passes(causes->signs, log_history_get(history, first - 1)))
        first--;
    excerpt->first_line = first;
    excerpt->text->len = 0;
    for (int64_t number = first; number <= excerpt->line; number++)
        add_line(excerpt, log_history_get(history, number), number == excerpt->line ? LOG_QUOTE_WIDTH : CONTEXT_WIDTH);
    excerpt->wanted = sign->after;
    excerpt->vouched_for = false;
    causes->collecting_until = MAX(causes->collecting_until, excerpt->line + sign->after);
}

static int worth(const struct excerpt *excerpt)
{
    return excerpt->score - excerpt->repeats * REPEAT_PENALTY + (excerpt->vouched_for ? VOUCHED_BONUS : 0);
}

/* Best first. Of equals the later wins, since a job ends soon after it fails. */
static int compare_excerpts(const void *left, const void *right)
{
    const struct excerpt *a = left, *b = right;
    return worth(a) != worth(b) ? worth(b) - worth(a) : (a->line < b->line) - (a->line > b->line);
}

/* NULL when all that are held are worth more. */
static struct excerpt *place_for(struct log_causes *causes, int score)
{
    if (causes->count < MAX_EXCERPTS) {
        causes->excerpts[causes->count].text = arena_buf(causes->arena);
        return &causes->excerpts[causes->count++];
    }
    struct excerpt *worst = causes->excerpts;
    for (struct excerpt *excerpt = worst + 1; excerpt < causes->excerpts + MAX_EXCERPTS; excerpt++)
        if (compare_excerpts(excerpt, worst) > 0)
            worst = excerpt;
    return score >= worth(worst) ? worst : NULL;
}

static int score_in_burst(struct log_causes *causes, const struct log_sign *sign)
{
    if (sign->score < LOG_SIGN_TELLING)
        return sign->score;
    bool continues = causes->burst.sign == sign && causes->last_line - causes->burst.line <= BURST_GAP;
    causes->burst.length = continues ? MIN(causes->burst.length + 1, MAX_PENALTIES) : 0;
    causes->burst.sign = sign;
    causes->burst.line = causes->last_line;
    return sign->score - causes->burst.length * BURST_PENALTY;
}

static void consider(struct log_causes *causes, const struct log_sign *sign, struct str line)
{
    int score = score_in_burst(causes, sign);
    uint64_t signature = signature_of(line);
    struct excerpt *place = NULL;
    for (struct excerpt *excerpt = causes->excerpts; excerpt < causes->excerpts + causes->count; excerpt++) {
        excerpt->vouched_for |= causes->last_line - excerpt->line <= sign->vouches;
        if (excerpt->signature == signature)
            place = excerpt;
    }
    if (place && causes->last_line - place->line <= REPEAT_GAP)
        return;
    int repeats = place && !sign->vouches ? MIN(place->repeats + 1, MAX_PENALTIES) : 0;
    if (!place)
        place = place_for(causes, score);
    if (!place)
        return;
    *place = (struct excerpt){.signature = signature, .score = score, .repeats = repeats, .text = place->text};
    begin_excerpt(causes, place, sign);
}

bool log_causes_add(void *context, const struct log_block *block)
{
    struct log_causes *causes = context;
    struct str rest = block->text;
    for (int64_t number = block->first_line; rest.len > 0; number++) {
        struct str line = str_cut(&rest, '\n');
        if (number == causes->last_line) /* a further piece of a long line */
            continue;
        causes->last_line = number;
        log_history_add(&causes->history, number, line);
        if (number <= causes->collecting_until)
            continue_excerpts(causes, line);
        const struct log_sign *sign = log_sign_of(causes->signs, line);
        if (sign)
            consider(causes, sign, line);
    }
    return true;
}

/* The lines chosen for the answer. */
struct quote {
    int64_t number;
    struct str text;
    bool is_sign;
    size_t rank; /* of the excerpt that brought it in, and later of the best in its run of lines */
};

struct selection {
    struct quote *quotes;
    size_t count, room;
};

/* False when there is no room for it. */
static bool select_line(struct selection *selection, const struct excerpt *excerpt, int64_t number, size_t rank)
{
    struct str rest = buf_str(excerpt->text), text = {0};
    for (int64_t at = excerpt->first_line; at <= number; at++) {
        if (rest.len == 0)
            return false;
        text = str_cut(&rest, '\n');
    }
    if (!text.data)
        return false;
    struct quote *quote = selection->quotes;
    while (quote < selection->quotes + selection->count && quote->number != number)
        quote++;
    bool is_new = quote == selection->quotes + selection->count, is_sign = number == excerpt->line;
    if (!is_new && !is_sign)
        return true;
    size_t digits = (size_t)snprintf(NULL, 0, "%" PRId64, number);
    size_t cost = is_new ? digits + text.len + QUOTE_OVERHEAD : text.len - MIN(quote->text.len, text.len);
    if (cost > selection->room)
        return false;
    selection->room -= cost;
    selection->count += is_new;
    *quote = (struct quote){number, text, is_sign, is_new ? rank : quote->rank};
    return true;
}

/* Works outwards from the sign, so that what does not fit is the farthest context. */
static void select_excerpt(struct selection *selection, const struct excerpt *excerpt, size_t rank)
{
    bool down = select_line(selection, excerpt, excerpt->line, rank), up = down;
    for (int64_t distance = 1; down || up; distance++) {
        down = down && select_line(selection, excerpt, excerpt->line + distance, rank);
        up = up && select_line(selection, excerpt, excerpt->line - distance, rank);
    }
}

static int compare_numbers(const void *left, const void *right)
{
    const struct quote *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct quote *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : compare_numbers(a, b);
}

/* Excerpts that touch become one run of lines, which stands where its best would. */
static void order_quotes(struct quote *quotes, size_t count)
{
    qsort(quotes, count, sizeof *quotes, compare_numbers);
    for (size_t start = 0, end; start < count; start = end) {
        size_t rank = quotes[start].rank;
        for (end = start + 1; end < count && quotes[end].number == quotes[end - 1].number + 1; end++)
            rank = MIN(rank, quotes[end].rank);
        for (size_t i = start; i < end; i++)
            quotes[i].rank = rank;
    }
    qsort(quotes, count, sizeof *quotes, compare_ranks);
}

bool log_causes_write(struct log_causes *causes, size_t budget, struct buf *out)
{
    bool is_clear = false;
    for (size_t i = 0; i < causes->count; i++)
        is_clear |= worth(&causes->excerpts[i]) > LOG_SIGN_TELLING;
    if (!is_clear && causes->last_line > 0) {
        struct excerpt *end = place_for(causes, end_of_log.score);
        *end = (struct excerpt){.score = end_of_log.score, .text = end->text};
        begin_excerpt(causes, end, &end_of_log);
    }
    qsort(causes->excerpts, causes->count, sizeof *causes->excerpts, compare_excerpts);

    size_t shown = MIN(causes->count, MAX(budget / BYTES_PER_EXCERPT, 1)), lines = 0;
    while (shown > 1 && worth(&causes->excerpts[shown - 1]) < worth(&causes->excerpts[0]) - MAX_LAG)
        shown--;
    for (size_t i = 0; i < shown; i++)
        lines += (size_t)count_line_breaks(buf_str(causes->excerpts[i].text));
    struct selection selection = {ARENA_ARRAY(causes->arena, struct quote, lines + 1), .room = budget};
    for (size_t i = 0; i < shown; i++)
        select_excerpt(&selection, &causes->excerpts[i], i);
    order_quotes(selection.quotes, selection.count);
    for (size_t i = 0; i < selection.count; i++) {
        const struct quote *quote = &selection.quotes[i];
        log_add_number(out, i > 0 ? quote[-1].number : 0, quote->number, quote->is_sign);
        buf_add(out, quote->text);
        buf_add_char(out, '\n');
    }
    return is_clear;
}
