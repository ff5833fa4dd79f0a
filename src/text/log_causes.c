/* Each sign of failure is a place with a weight. The weight is settled when its step ends, since only then is it known
 * whether the step failed and how near to its end the sign was. The end of a failed step is a place too. */
#include "text/log_causes.h"

#include <ctype.h>
#include <math.h>

#include "text/log_excerpt.h"
#include "text/log_quote.h"

enum {
    MAX_PLACES = 48,
    BURST_GAP = 15,  /* in lines, between signs of one kind */
    SAME_REPORT = 3, /* a runner may take this many lines to report one failure */
    MESSAGE_SLOTS = 512,
    COMPARED_LINES = 6, /* at the likeliest place, to tell whether two jobs failed alike */
};

/* How fast a sign's weight falls with the signs before it: the first failure often sets off the others, and a message
 * that keeps coming back is more likely routine than fatal. */
static const double PER_DOUBLING = 0.4; /* of the signs of its kind in the step */
static const double PER_BURST = 0.3;    /* for each of its kind just before it */
static const double PER_COPY = 0.5;
/* A job ends soon after it fails, so a sign far from the end of its step keeps only a share of its weight. */
static const double FAR_LINES = 150;
static const double FAR_FAILURE = 0.7;
static const double FAR_MESSAGE = 0.3;
/* The share of their weight that the signs of a step keep, when the runner did not report that it failed. */
static const double ANNOTATED_STEP = 0.8;
static const double EARLIER_STEP = 0.15;
static const double LATER_STEP = 0.04;
static const double PER_FAILED_STEP = 1; /* how fast that share falls with the steps that failed before */

static const struct log_sign end_of_step = {LOG_STEP_FAILED, 100, 14, 0};
static const struct log_sign command_of_step = {LOG_STEP_START, 30, 0, 0};

struct step {
    int64_t first_line; /* the runner's line that opened it, or 0 */
    bool is_annotated;
    uint64_t failures; /* the sum of their signatures */
    struct {
        int64_t count, burst, last_line;
    } kinds[LOG_SIGN_COUNT];
};

struct log_causes {
    struct log_signs *signs;
    struct log_excerpt *excerpt;
    struct str matrix_values;
    struct buf *uncoloured;
    int64_t last_line;

    struct step step;
    int64_t group_line; /* of an open group that may be the heading of a step, or 0 */
    bool group_has_settings;
    int failed_steps;
    bool any_annotated, is_cleaning_up, is_clear;
    uint64_t digest; /* of what failed */

    struct {
        uint64_t signature;
        int64_t copies;
    } messages[MESSAGE_SLOTS];
    struct log_place places[MAX_PLACES]; /* in no order */
    size_t count;
    int64_t settled_line; /* places up to this line have their final weight */
};

struct log_causes *log_causes_new(struct arena *arena, struct log_signs *signs, struct str job_name)
{
    struct log_causes *causes = ARENA_NEW(arena, struct log_causes);
    causes->signs = signs;
    causes->excerpt = log_excerpt_new(arena, signs);
    causes->uncoloured = arena_buf(arena);
    while (job_name.len > 0 && job_name.data[0] != '(' && job_name.data[0] != '[')
        job_name = str_skip(job_name, 1);
    causes->matrix_values = job_name;
    return causes;
}

/* Removes the next run of letters and digits from `text`, and returns it. It is empty at the end. */
static struct str take_word(struct str *text)
{
    size_t start = 0, end;
    while (start < text->len && (unsigned char)text->data[start] < 0x80 && !isalnum((unsigned char)text->data[start]))
        start++;
    for (end = start;
         end < text->len && ((unsigned char)text->data[end] >= 0x80 || isalnum((unsigned char)text->data[end]));)
        end++;
    struct str word = {text->data + start, end - start};
    *text = str_skip(*text, end);
    return word;
}

/* Whether the word differs from run to run: a number with its unit, a hash, or one of the job's matrix values. */
static bool is_incidental(const struct log_causes *causes, struct str word)
{
    enum { SHORT_HASH = 7 };
    size_t hex = 0;
    while (hex < word.len && isxdigit((unsigned char)word.data[hex]))
        hex++;
    if (isdigit((unsigned char)word.data[0]) || (hex == word.len && hex >= SHORT_HASH))
        return true;
    for (struct str values = causes->matrix_values; values.len > 0;)
        if (str_equal_nocase(take_word(&values), word))
            return true;
    return false;
}

/* FNV-1a of the letters of a line's other words. */
static uint64_t signature_of(const struct log_causes *causes, struct str line)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    line = str_head(line, LOG_QUOTE_WIDTH);
    for (struct str word; (word = take_word(&line)).len > 0;) {
        if (is_incidental(causes, word))
            continue;
        for (size_t i = 0; i < word.len; i++)
            if (!isdigit((unsigned char)word.data[i]))
                hash = (hash ^ (unsigned char)word.data[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static double share_of_failed_step(const struct log_causes *causes)
{
    return 1 / (1 + PER_FAILED_STEP * causes->failed_steps);
}

/* What a place weighs if its step ends at `end_line` and keeps that share. */
static double weight_at(const struct log_causes *causes, const struct log_place *place, int64_t end_line, double share)
{
    if (place->line <= causes->settled_line)
        return place->weight;
    double far = place->sign->role >= LOG_FAILURE ? FAR_FAILURE : FAR_MESSAGE;
    return place->weight * share * (far + (1 - far) * FAR_LINES / (FAR_LINES + (double)(end_line - place->line)));
}

/* When all are taken, the place that would weigh least if the step failed here gives way. */
static void add_place(struct log_causes *causes, struct log_place place)
{
    if (causes->count < MAX_PLACES) {
        causes->places[causes->count++] = place;
        return;
    }
    double share = share_of_failed_step(causes), least = weight_at(causes, &place, causes->last_line, share);
    struct log_place *lightest = NULL;
    for (struct log_place *held = causes->places; held < causes->places + MAX_PLACES; held++) {
        double weight = weight_at(causes, held, causes->last_line, share);
        if (weight < least) {
            least = weight;
            lightest = held;
        }
    }
    if (lightest)
        *lightest = place;
}

static void add_sign(struct log_causes *causes, const struct log_sign *sign, struct str line)
{
    uint64_t signature = signature_of(causes, line);
    size_t slot = (signature >> 32) % MESSAGE_SLOTS, kind = log_sign_index(sign);
    int64_t copies = causes->messages[slot].signature == signature ? causes->messages[slot].copies + 1 : 0;
    causes->messages[slot].signature = signature;
    causes->messages[slot].copies = copies;

    struct step *step = &causes->step;
    bool in_burst = step->kinds[kind].count > 0 && causes->last_line - step->kinds[kind].last_line <= BURST_GAP;
    step->kinds[kind].burst = in_burst ? step->kinds[kind].burst + 1 : 0;
    step->kinds[kind].last_line = causes->last_line;
    step->kinds[kind].count++;
    step->is_annotated |= sign->role == LOG_ANNOTATION;
    step->failures += sign->role >= LOG_FAILURE ? signature : 0;
    causes->is_clear |= sign->role > LOG_HINT;

    double divisor = 1 + PER_DOUBLING * log2((double)step->kinds[kind].count) +
                     PER_BURST * (double)step->kinds[kind].burst + PER_COPY * (double)copies;
    add_place(causes, (struct log_place){causes->last_line, sign, sign->weight / divisor});
}

/* Gives the step's places their final weights. If it may have failed, its command and its end become places. */
static void end_step(struct log_causes *causes, int64_t end_line, double share, bool may_have_failed)
{
    for (struct log_place *place = causes->places; place < causes->places + causes->count; place++)
        place->weight = weight_at(causes, place, end_line, share);
    causes->settled_line = MAX(causes->settled_line, end_line);
    if (may_have_failed && end_line > 0) {
        add_place(causes, (struct log_place){end_line, &end_of_step, end_of_step.weight * share});
        if (log_excerpt_line(causes->excerpt, causes->step.first_line).data)
            add_place(causes,
                      (struct log_place){causes->step.first_line, &command_of_step, command_of_step.weight * share});
        causes->digest += causes->step.failures;
    }
    causes->any_annotated |= causes->step.is_annotated;
    causes->step = (struct step){0};
}

static void end_unreported_step(struct log_causes *causes, int64_t end_line)
{
    if (causes->step.is_annotated)
        end_step(causes, end_line, ANNOTATED_STEP * share_of_failed_step(causes), true);
    else
        end_step(causes, end_line, causes->failed_steps > 0 || causes->is_cleaning_up ? LATER_STEP : EARLIER_STEP,
                 false);
}

static void end_failed_step(struct log_causes *causes)
{
    causes->is_clear = true;
    if (causes->failed_steps > 0 && causes->last_line - causes->settled_line <= SAME_REPORT && !causes->step.first_line)
        return;
    end_step(causes, causes->last_line, share_of_failed_step(causes), true);
    causes->failed_steps++;
}

/* If nothing is known to have failed by the end of the job's own output, its last step did. */
static void end_job(struct log_causes *causes, int64_t end_line)
{
    if (causes->failed_steps > 0 || causes->is_cleaning_up || (causes->any_annotated && !causes->step.is_annotated))
        end_unreported_step(causes, end_line);
    else
        end_step(causes, end_line, 1, true);
    causes->is_cleaning_up = true;
}

/* A script may open a group called "Run …" too, but only the runner's has settings. Nothing in that one is output. */
static void end_group(struct log_causes *causes)
{
    if (causes->group_line > 0 && causes->group_has_settings) {
        for (size_t i = causes->count; i-- > 0;)
            if (causes->places[i].line > causes->group_line)
                causes->places[i] = causes->places[--causes->count];
        log_excerpt_set_routine(causes->excerpt, causes->group_line + 1);
        int64_t end_line = causes->group_line - 1;
        /* After a very long heading, the lines before it are no longer held. */
        causes->step.is_annotated &= log_excerpt_line(causes->excerpt, end_line).data != NULL;
        end_unreported_step(causes, end_line);
        causes->step.first_line = causes->group_line;
    }
    causes->group_line = 0;
}

static void follow(struct log_causes *causes, const struct log_sign *sign, struct str line)
{
    switch (sign->role) {
    case LOG_STEP_START:
        end_unreported_step(causes, causes->last_line - 1);
        causes->step.first_line = causes->last_line;
        break;
    case LOG_STEP_FAILED:
        end_failed_step(causes);
        break;
    case LOG_JOB_END:
        end_job(causes, causes->last_line - 1);
        if (sign->weight > 0)
            add_sign(causes, sign, line);
        causes->settled_line = causes->last_line;
        break;
    case LOG_GROUP_START:
        causes->group_line = causes->last_line;
        causes->group_has_settings = false;
        break;
    case LOG_STEP_SETTINGS:
        causes->group_has_settings = true;
        break;
    case LOG_GROUP_END:
        end_group(causes);
        break;
    default:
        add_sign(causes, sign, line);
    }
}

/* Some tools that save logs write the escape character as "^[", which leaves the colour codes in the text. */
static struct str without_spelt_colours(struct buf *scratch, struct str line)
{
    if (!memchr(line.data, '^', line.len))
        return line;
    scratch->len = 0;
    while (line.len > 0 && scratch->len <= LOG_QUOTE_WIDTH) {
        struct str rest = line;
        bool is_code = line.data[0] == '^' && str_take_prefix(&rest, "^[[");
        while (is_code && rest.len > 0 && (isdigit((unsigned char)rest.data[0]) || rest.data[0] == ';'))
            rest = str_skip(rest, 1);
        if (is_code && (str_take_prefix(&rest, "m") || str_take_prefix(&rest, "K"))) {
            line = rest;
        } else {
            buf_add_char(scratch, line.data[0]);
            line = str_skip(line, 1);
        }
    }
    return buf_str(scratch);
}

static void add_line(struct log_causes *causes, int64_t number, struct str line)
{
    line = without_spelt_colours(causes->uncoloured, line);
    const struct log_sign *sign = line.len > 0 ? log_sign_of(causes->signs, line) : NULL;
    bool is_full = log_excerpt_add(causes->excerpt, number, line, sign);
    causes->last_line = number;
    if (sign)
        follow(causes, sign, line);
    if (is_full)
        log_excerpt_trim(causes->excerpt, causes->places, causes->count);
}

bool log_causes_add(void *context, const struct log_block *block)
{
    struct log_causes *causes = context;
    struct str rest = block->text;
    for (int64_t number = block->first_line; rest.len > 0; number++) {
        struct str line = str_cut(&rest, '\n');
        if (number != causes->last_line) /* else it is a further piece of a long line */
            add_line(causes, number, line);
    }
    return true;
}

/* The signatures of the lines at the weightiest sign or end of a step. They tell apart what no pattern knows, such as
 * the values in a failed assertion. */
static uint64_t digest_of_best(const struct log_causes *causes, bool is_end)
{
    const struct log_place *best = NULL;
    for (const struct log_place *place = causes->places; place < causes->places + causes->count; place++)
        if ((is_end ? place->sign == &end_of_step : place->sign->role <= LOG_ANNOTATION) &&
            (!best || place->weight > best->weight))
            best = place;
    uint64_t digest = 0;
    for (int64_t i = 0; best && i < COMPARED_LINES; i++) {
        struct str line = log_excerpt_line(causes->excerpt, is_end ? best->line - i : best->line + i);
        digest += line.data ? signature_of(causes, line) : 0;
    }
    return digest;
}

bool log_causes_finish(struct log_causes *causes)
{
    end_job(causes, causes->last_line);
    if (causes->digest == 0)
        causes->digest = digest_of_best(causes, true);
    causes->digest += digest_of_best(causes, false);
    return causes->is_clear;
}

bool log_causes_alike(const struct log_causes *a, const struct log_causes *b)
{
    return a->is_clear && b->is_clear && a->digest == b->digest;
}

void log_causes_write(struct log_causes *causes, size_t budget, struct buf *out)
{
    log_excerpt_write(causes->excerpt, causes->places, causes->count, budget, out);
}
