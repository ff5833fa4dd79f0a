/* Each sign of failure is a place with a weight. The weight is settled when its step ends, since only then is it known
 * whether the step failed and how near to its end the sign was. The end of a failed step is a place too. */
#include "text/log_causes.h"

#include <ctype.h>
#include <math.h>

#include "text/log_excerpt.h"
#include "text/log_quote.h"
#include "text/log_signature.h"

enum {
    MAX_PLACES = 48,
    BURST_GAP = 15,     /* in lines, between signs of one kind; a summary also ends a burst */
    SAME_REPORT = 3,    /* a runner may take this many lines to report one failure */
    COMPARED_LINES = 6, /* at the likeliest place, to tell whether two jobs failed alike */
};

/* How fast a sign's weight falls with the signs before it: the first failure often sets off the others, and a message
 * that keeps coming back is more likely routine than fatal. */
static const double PER_DOUBLING = 0.4; /* of the different signs of its kind in the step */
static const double PER_BURST = 0.3;    /* for each of its kind just before it */
static const double PER_COPY = 0.5;
/* A job ends soon after it fails, so a sign far from the end of its step keeps only a share of its weight. */
static const double FAR_LINES = 150;
static const double FAR_FAILURE = 0.7;
static const double FAR_MESSAGE = 0.6;
/* The share of their weight that the signs of a step keep, when the runner did not report that it failed. */
static const double ANNOTATED_STEP = 0.8;
static const double EARLIER_STEP = 0.15;
static const double LATER_STEP = 0.04;
static const double PER_FAILED_STEP = 1; /* how fast that share falls with each doubling of the failed steps before */

/* The places that the bounds of a failed step make. */
static const struct log_sign end_of_step = {LOG_STEP_FAILED, 50, 10, 0};
static const struct log_sign command_of_step = {LOG_STEP_START, 30, 0, 0};

/* The signs of one row of the table in one step. */
struct tally {
    int64_t count; /* without copies */
    int64_t burst, last_line;
};

struct step {
    int64_t first_line;   /* the runner's line that opened it, or 0 */
    int64_t summary_line; /* the latest, or 0 */
    bool has_heading;     /* the runner names its steps, so a prompt within one is only output */
    bool is_script;       /* so the runner would report its failure */
    bool is_annotated;
    uint64_t failures; /* the sum of their signatures */
    struct tally kinds[LOG_MAX_SIGNS];
};

/* A group of lines that may be the heading of a step. */
struct group {
    int64_t first_line; /* 0 if none is open */
    bool has_shell, has_settings;
};

struct log_causes {
    struct log_signs *signs;
    struct log_excerpt *excerpt;
    struct str matrix_values;
    struct buf *uncoloured; /* scratch space */
    int64_t last_line;

    struct step step;
    struct group group;
    int failed_steps;
    int64_t report_line; /* the runner's latest report of a failure, or 0 */
    double failed_share; /* what the signs of the next step to fail keep of their weight */
    bool any_annotated, is_cleaning_up, is_clear;
    uint64_t digest; /* of what failed */

    struct log_copies messages;
    struct log_place places[MAX_PLACES]; /* in no order */
    size_t count;
    struct log_place *lightest; /* when last sought; NULL once the places have changed */
    int64_t settled_line;       /* places up to this line have their final weight */
};

struct log_causes *log_causes_new(struct arena *arena, struct log_signs *signs, struct str job_name)
{
    return ARENA_MAKE(arena, struct log_causes, signs, log_excerpt_new(arena, signs),
                      .matrix_values = str_skip(job_name, str_until(job_name, "([").len),
                      .uncoloured = arena_buf(arena), .failed_share = 1);
}

/* What a place weighs if its step ends at `end_line` and keeps that share. */
static double weight_at(const struct log_causes *causes, const struct log_place *place, int64_t end_line, double share)
{
    if (place->line <= causes->settled_line)
        return place->weight;
    double far = place->sign->role >= LOG_FAILURE ? FAR_FAILURE : FAR_MESSAGE;
    return place->weight * share * (far + (1 - far) * FAR_LINES / (FAR_LINES + (double)(end_line - place->line)));
}

/* What a place weighs if the step fails at the latest line. */
static double weight_now(const struct log_causes *causes, const struct log_place *place)
{
    return weight_at(causes, place, causes->last_line, causes->failed_share);
}

static struct log_place *find_lightest(struct log_causes *causes)
{
    struct log_place *lightest = NULL;
    double least = 0;
    for (struct log_place *place = causes->places; place < causes->places + causes->count; place++) {
        double weight = weight_now(causes, place);
        if (!lightest || weight < least) {
            least = weight;
            lightest = place;
        }
    }
    return lightest;
}

/* When all are taken, the lightest place gives way. */
static void add_place(struct log_causes *causes, struct log_place place)
{
    if (causes->count < MAX_PLACES) {
        causes->places[causes->count++] = place;
        return;
    }
    if (!causes->lightest)
        causes->lightest = find_lightest(causes);
    if (weight_now(causes, &place) > weight_now(causes, causes->lightest)) {
        *causes->lightest = place;
        causes->lightest = NULL;
    }
}

/* Forgets the places after that line whose role is below `least`. */
static void drop_places(struct log_causes *causes, int64_t after_line, enum log_role least)
{
    for (size_t i = causes->count; i-- > 0;)
        if (causes->places[i].line > after_line && causes->places[i].sign->role < least)
            causes->places[i] = causes->places[--causes->count];
    causes->lightest = NULL;
}

static void add_sign(struct log_causes *causes, const struct log_sign *sign, struct str line)
{
    uint64_t signature = log_signature(line, causes->matrix_values);
    int64_t copies = log_copies_add(&causes->messages, signature);
    struct step *step = &causes->step;
    struct tally *kind = &step->kinds[log_sign_index(sign)];
    bool in_burst =
        kind->count > 0 && causes->last_line - kind->last_line <= BURST_GAP && kind->last_line >= step->summary_line;
    *kind = (struct tally){MAX(kind->count + (copies == 0), 1), in_burst ? kind->burst + 1 : 0, causes->last_line};

    if (sign->role == LOG_SUMMARY)
        step->summary_line = causes->last_line;
    step->is_annotated |= sign->role == LOG_ANNOTATION;
    step->failures += sign->role >= LOG_FAILURE ? signature : 0;
    causes->is_clear |= sign->role > LOG_SUMMARY;

    double divisor =
        1 + PER_DOUBLING * log2((double)kind->count) + PER_BURST * (double)kind->burst + PER_COPY * (double)copies;
    add_place(causes, (struct log_place){causes->last_line, sign, sign->weight / divisor});
}

/* Gives the step's places their final weights. */
static void settle_step(struct log_causes *causes, int64_t end_line, double share)
{
    for (struct log_place *place = causes->places; place < causes->places + causes->count; place++)
        place->weight = weight_at(causes, place, end_line, share);
    causes->settled_line = MAX(causes->settled_line, end_line);
    causes->lightest = NULL;
    causes->step = (struct step){0};
}

/* The end and the command of a step that may have failed become places too, unless a very long heading of the next step
 * has pushed them out of the lines held. */
static void end_suspect_step(struct log_causes *causes, int64_t end_line, double share)
{
    struct log_place bounds[] = {{end_line, &end_of_step, end_of_step.weight * share},
                                 {causes->step.first_line, &command_of_step, command_of_step.weight * share}};
    causes->digest += causes->step.failures;
    settle_step(causes, end_line, share);
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (log_excerpt_line(causes->excerpt, bounds[i].line).data)
            add_place(causes, bounds[i]);
}

static bool is_cleaning_after_failure(const struct log_causes *causes)
{
    return causes->is_cleaning_up && (causes->failed_steps > 0 || causes->any_annotated);
}

/* After a failure, a step that passes may print reports and logs, of which only the errors are of interest. The
 * runner's cleaning up is of none, unless it crashes and nothing else is known to have failed. */
static void end_passed_step(struct log_causes *causes, int64_t end_line)
{
    if (causes->is_cleaning_up)
        drop_places(causes, causes->settled_line, is_cleaning_after_failure(causes) ? LOG_JOB_END : LOG_FAILURE);
    else if (causes->failed_steps > 0)
        drop_places(causes, causes->settled_line, LOG_MESSAGE);
    settle_step(causes, end_line, causes->failed_steps > 0 ? LATER_STEP : EARLIER_STEP);
}

/* GitHub reports a script that fails, but an action that fails leaves only an annotation. */
static void end_unreported_step(struct log_causes *causes, int64_t end_line)
{
    if (causes->step.is_annotated && !causes->step.is_script && !is_cleaning_after_failure(causes)) {
        causes->any_annotated = true;
        end_suspect_step(causes, end_line, ANNOTATED_STEP * causes->failed_share);
    } else {
        end_passed_step(causes, end_line);
    }
}

static void start_step(struct log_causes *causes, int64_t first_line, bool has_heading)
{
    end_unreported_step(causes, first_line - 1);
    causes->step.first_line = first_line;
    causes->step.has_heading = has_heading;
    log_excerpt_start_step(causes->excerpt, first_line);
}

static void end_failed_step(struct log_causes *causes)
{
    if (causes->report_line > 0 && causes->last_line - causes->report_line <= SAME_REPORT && !causes->step.first_line)
        return;
    end_suspect_step(causes, causes->last_line, causes->failed_share);
    causes->is_clear = true;
    causes->report_line = causes->last_line;
    causes->failed_steps++;
    causes->failed_share = 1 / (1 + PER_FAILED_STEP * log2(1 + causes->failed_steps));
}

/* If nothing is known to have failed by the end of the job's own output, its last step did. */
static void end_job(struct log_causes *causes, int64_t end_line)
{
    if (causes->failed_steps > 0 || causes->is_cleaning_up || (causes->any_annotated && !causes->step.is_annotated)) {
        end_unreported_step(causes, end_line);
    } else {
        causes->any_annotated |= causes->step.is_annotated;
        end_suspect_step(causes, end_line, 1);
    }
    causes->is_cleaning_up = true;
}

/* A script may open a group called "Run …" too, but only the runner's has settings. Nothing in that one is output. */
static void end_group(struct log_causes *causes)
{
    struct group group = causes->group;
    causes->group = (struct group){0};
    if (group.first_line == 0 || !(group.has_shell || group.has_settings))
        return;
    drop_places(causes, group.first_line, LOG_GROUP_END);
    log_excerpt_set_routine(causes->excerpt, group.first_line + 1);
    start_step(causes, group.first_line, true);
    causes->step.is_script = group.has_shell;
}

static void follow(struct log_causes *causes, const struct log_sign *sign, struct str line)
{
    switch (sign->role) {
    case LOG_STEP_START:
        start_step(causes, causes->last_line, true);
        break;
    case LOG_PROMPT:
        if (!causes->step.has_heading)
            start_step(causes, causes->last_line, false);
        break;
    case LOG_STEP_FAILED:
        end_failed_step(causes);
        break;
    case LOG_STEP_EXCUSED:
        end_passed_step(causes, causes->last_line);
        causes->report_line = causes->last_line;
        break;
    case LOG_JOB_END:
        end_job(causes, causes->last_line - 1);
        log_excerpt_start_step(causes->excerpt, causes->last_line);
        if (sign->weight > 0)
            add_sign(causes, sign, line);
        causes->settled_line = causes->last_line;
        break;
    case LOG_GROUP_START:
        causes->group = (struct group){causes->last_line};
        break;
    case LOG_STEP_SHELL:
        causes->group.has_shell = true;
        break;
    case LOG_STEP_SETTINGS:
        causes->group.has_settings = true;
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
    const struct log_place *best = log_weightiest(causes->places, causes->count, is_end);
    uint64_t digest = 0;
    for (int64_t i = 0; best && i < COMPARED_LINES; i++) {
        struct str line = log_excerpt_line(causes->excerpt, is_end ? best->line - i : best->line + i);
        digest += line.data ? log_signature(line, causes->matrix_values) : 0;
    }
    return digest;
}

bool log_causes_finish(struct log_causes *causes)
{
    end_job(causes, causes->last_line);
    if (causes->count == 0) /* the log is nothing but cleaning up */
        end_suspect_step(causes, causes->last_line, 1);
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
