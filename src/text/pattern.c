/* Short lines are matched at full speed, under a limit of steps so low that one attempt cannot take long. PCRE2's limit
 * is of no use beyond that: it starts afresh at each place, leaves scanning out, and counts differently with the JIT.
 * So long lines, and those that reach the limit, go to the interpreter with a callout before each item of the pattern.
 * That counts steps in the same way everywhere, and can pause between two starting places. */
#include "text/pattern.h"

#include <ctype.h>
#include <uv.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/utf8.h"

enum {
    LONG_LINE_BYTES = 1024,
    QUICK_WORK = 32 << 20, /* a quick attempt's limit of steps, times the square of its longest line */
    STRETCH_BYTES = 128 * 1024,
    LITERAL_WORK = 2 << 20,     /* the starting places of one attempt, times the length of a literal */
    CHECKED_BYTES = 256 * 1024, /* for UTF-8, at a time */
    BYTES_PER_STEP = 8,
    STEPS_PER_PAUSE = 20000,
    SLICE_NS = 1000 * 1000,
};

/* How far the counted matching of one line has come. */
struct progress {
    bool has_begun;
    size_t from;                 /* the next starting place */
    size_t valid_from, valid_to; /* the stretch of valid UTF-8 that it lies in */
    bool is_checking;            /* the end of that stretch is still being sought */
    size_t position;             /* at the last callout */
    uint64_t steps, steps_at_place, steps_at_call;
};

struct pattern {
    pcre2_code *code, *counted_code; /* the second is compiled when it is first needed */
    pcre2_match_data *found;
    pcre2_match_context *limits, *counting;
    pcre2_jit_stack *stack;
    struct str query;
    uint32_t options;
    bool is_regex, is_jitted, starts_with_line, stays_in_line;
    uint64_t spent_ns, pause_at_ns, clock;
    struct progress progress;
};

static void release(void *object)
{
    struct pattern *pattern = object;
    pcre2_match_data_free(pattern->found);
    pcre2_match_context_free(pattern->limits);
    pcre2_jit_stack_free(pattern->stack);
    pcre2_code_free(pattern->code);
    pcre2_match_context_free(pattern->counting);
    pcre2_code_free(pattern->counted_code);
}

/* Whether a regular expression surely neither matches a line feed nor tells one from the edge of its text. */
static bool stays_in_line(struct str query)
{
    if (str_has_control(query))
        return false;
    for (; query.len > 0; query = str_skip(query, 1)) {
        if (query.len > 1 && query.data[0] == '\\') {
            query = str_skip(query, 1);
            /* In a class, \b is a backspace, and may begin a range. */
            if ((isalnum((unsigned char)query.data[0]) && !strchr("bdwS", query.data[0])) || str_starts(query, "b-"))
                return false;
        } else if (strchr("^$", query.data[0]) || str_starts(query, "[:") || str_starts(query, "(*") ||
                   (str_starts(query, "(?") && !str_starts(query, "(?:"))) {
            return false;
        }
    }
    return true;
}

struct pattern *pattern_new(struct arena *arena, struct str query, unsigned flags, const char **error)
{
    if (str_contains(query, "\n")) {
        *error = "it holds a line break, and lines are searched one by one";
        return NULL;
    }
    /* Without UCP, PCRE2 before 10.43 lets no character beyond ASCII match \D, \S or \W in possibly invalid UTF-8. */
    uint32_t options = (flags & PATTERN_REGEX ? PCRE2_UCP : PCRE2_LITERAL | PCRE2_USE_OFFSET_LIMIT) |
                       (flags & PATTERN_IGNORE_CASE ? PCRE2_CASELESS : 0) |
                       (flags ? PCRE2_UTF | PCRE2_MATCH_INVALID_UTF : 0);
    int cause;
    size_t offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)query.data, query.len, options, &cause, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(cause, message, sizeof message);
        *error = arena_printf(arena, "%s at offset %zu", (const char *)message, offset);
        return NULL;
    }
    /* Where there is no JIT, pcre2_match interprets the pattern. */
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    size_t jit_size = 0;
    uint32_t first_type, newline, all_options;
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &jit_size);
    pcre2_pattern_info(code, PCRE2_INFO_NEWLINE, &newline);
    pcre2_pattern_info(code, PCRE2_INFO_FIRSTCODETYPE, &first_type);
    pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &all_options);
    struct pattern *pattern = ARENA_NEW(arena, struct pattern);
    *pattern = (struct pattern){code,
                                NULL,
                                must(pcre2_match_data_create(1, NULL)),
                                must(pcre2_match_context_create(NULL)),
                                NULL,
                                pcre2_jit_stack_create(32 * KIB, MIB, NULL),
                                arena_str(arena, query),
                                options,
                                .pause_at_ns = SLICE_NS,
                                .is_regex = flags & PATTERN_REGEX,
                                .is_jitted = jit_size > 0,
                                .stays_in_line = newline == PCRE2_NEWLINE_LF && stays_in_line(query),
                                .starts_with_line = first_type == 2 || all_options & PCRE2_ANCHORED};
    arena_on_free(arena, release, pattern);
    pcre2_jit_stack_assign(pattern->limits, NULL, pattern->stack);
    pcre2_set_heap_limit(pattern->limits, (uint32_t)(4 * KIB));
    return pattern;
}

const char *pattern_advice(struct str query, unsigned flags)
{
    if (!(flags & PATTERN_REGEX)) {
        for (const char *const *sign = WORDS("|", "\\", "*", "+", "^", "$", "["); *sign; sign++)
            if (str_contains(query, *sign))
                return "query was taken literally; for a pattern, set regex.";
        return NULL;
    }
    for (str_cut(&query, '\\'); query.len > 0; str_cut(&query, '\\')) {
        if (query.data[0] == 'n')
            return "Lines are matched one by one, so \\n matches nothing.";
        if (query.data[0] == '|' || query.data[0] == '<')
            return "In PCRE, \\| and \\< are plain characters: write a|b for either, and \\b for a word's edge.";
        query = str_skip(query, 1);
    }
    return NULL;
}

static enum pattern_result attempt(struct pattern *pattern, struct str text, size_t max_steps, size_t *at)
{
    pcre2_set_match_limit(pattern->limits, (uint32_t)max_steps);
    int status = (pattern->is_jitted ? pcre2_jit_match : pcre2_match)(pattern->code, (PCRE2_SPTR)text.data, text.len, 0,
                                                                      0, pattern->found, pattern->limits);
    if (status < 0)
        return status == PCRE2_ERROR_NOMATCH ? PATTERN_ABSENT : PATTERN_TOO_COSTLY;
    *at = MIN(pcre2_get_ovector_pointer(pattern->found)[0], text.len);
    return PATTERN_FOUND;
}

static enum pattern_result attempt_quickly(struct pattern *pattern, struct str text, size_t *at)
{
    return attempt(pattern, text, MIN(QUICK_WORK / (text.len * text.len + 1), (size_t)PATTERN_PLACE_STEPS / 50), at);
}

bool pattern_matches(struct pattern *pattern, struct str line)
{
    size_t at;
    return attempt(pattern, line, PATTERN_LINE_STEPS, &at) == PATTERN_FOUND;
}

/* Counts the time since the clock was last read. */
static bool is_pause_due(struct pattern *pattern)
{
    uint64_t now = uv_hrtime();
    pattern->spent_ns += now - pattern->clock;
    pattern->clock = now;
    return pattern->spent_ns > pattern->pause_at_ns;
}

/* A literal cannot span lines, so many are searched at once: a window of starting places at a time, the next of which
 * is in `progress.from` during a pause. */
static enum pattern_result find_literal(struct pattern *pattern, struct str lines, struct pattern_match *match)
{
    /* In another case, a character can be three times as long. */
    size_t places = MIN(LITERAL_WORK / (pattern->query.len + 1), (size_t)STRETCH_BYTES),
           reach = places + 3 * pattern->query.len;
    size_t from = pattern->progress.from, at = 0;
    pattern->progress.from = 0;
    pcre2_set_offset_limit(pattern->limits, places);
    for (;;) {
        struct str rest = str_skip(lines, from);
        enum pattern_result result =
            rest.len ? attempt(pattern, str_head(rest, reach + 4), PATTERN_LINE_STEPS, &at) : PATTERN_ABSENT;
        if (result == PATTERN_FOUND)
            break;
        if (result != PATTERN_ABSENT || rest.len <= places)
            return result;
        from += utf8_head(rest, places).len;
        if (is_pause_due(pattern)) {
            pattern->progress.from = from;
            match->line = str_head(lines, 0);
            return PATTERN_PAUSED;
        }
    }
    const char *break_before = memrchr(lines.data, '\n', from + at);
    size_t start = break_before ? (size_t)(break_before - lines.data) + 1 : 0;
    lines = str_skip(lines, start);
    *match = (struct pattern_match){str_cut(&lines, '\n'), from + at - start};
    return PATTERN_FOUND;
}

/* A callout ends the match with the negative number that it returns. */
enum { CALLOUT_PAUSES = PCRE2_ERROR_CALLOUT, CALLOUT_GIVES_UP = PCRE2_ERROR_MATCHLIMIT };

static int count_step(pcre2_callout_block *block, void *context)
{
    struct progress *progress = context;
    if (block->callout_flags & PCRE2_CALLOUT_STARTMATCH) {
        progress->from = progress->valid_from + block->start_match;
        if (progress->steps - progress->steps_at_call > STEPS_PER_PAUSE)
            return CALLOUT_PAUSES;
        progress->steps_at_place = progress->steps;
        progress->position = block->current_position;
    }
    progress->steps +=
        1 + (block->current_position - MIN(progress->position, block->current_position)) / BYTES_PER_STEP;
    progress->position = block->current_position;
    return progress->steps - progress->steps_at_place > PATTERN_PLACE_STEPS ? CALLOUT_GIVES_UP : 0;
}

/* Told to expect invalid UTF-8, the interpreter checks the whole line on every call. So it gets only valid stretches.
 */
static bool compile_counted(struct pattern *pattern)
{
    int cause;
    size_t offset;
    pattern->counted_code = pcre2_compile((PCRE2_SPTR)pattern->query.data, pattern->query.len,
                                          (pattern->options & ~PCRE2_MATCH_INVALID_UTF) | PCRE2_AUTO_CALLOUT |
                                              PCRE2_USE_OFFSET_LIMIT | PCRE2_NEVER_BACKSLASH_C,
                                          &cause, &offset, NULL);
    if (!pattern->counted_code)
        return false;
    pattern->counting = must(pcre2_match_context_copy(pattern->limits));
    pcre2_set_match_limit(pattern->counting, UINT32_MAX);
    pcre2_set_callout(pattern->counting, count_step, &pattern->progress);
    return true;
}

static void begin_stretch(struct progress *progress, size_t from)
{
    progress->from = progress->valid_from = progress->valid_to = from;
    progress->is_checking = true;
}

static void extend_stretch(struct progress *progress, struct str line)
{
    size_t end = MIN(line.len, progress->valid_to + CHECKED_BYTES), len = 1;
    for (; progress->valid_to < end && len > 0; progress->valid_to += len)
        len =
            (unsigned char)line.data[progress->valid_to] < 0x80 ? 1 : utf8_char_len(str_skip(line, progress->valid_to));
    progress->is_checking = len > 0 && progress->valid_to < line.len;
}

/* Tries some more of a line's starting places. It is paused if others remain. */
static enum pattern_result attempt_counted(struct pattern *pattern, struct pattern_match *match)
{
    struct progress *progress = &pattern->progress;
    if (progress->is_checking)
        extend_stretch(progress, match->line);
    if (progress->is_checking)
        return PATTERN_PAUSED;
    struct str line = match->line, valid = str_skip(str_head(line, progress->valid_to), progress->valid_from);
    size_t from = progress->from - progress->valid_from,
           to = pattern->starts_with_line ? valid.len : utf8_head(valid, from + STRETCH_BYTES).len;
    pcre2_set_offset_limit(pattern->counting, to < valid.len ? to : PCRE2_UNSET);
    progress->steps_at_call = progress->steps;
    int status = pcre2_match(pattern->counted_code, (PCRE2_SPTR)valid.data, valid.len, from,
                             PCRE2_NO_UTF_CHECK | (progress->valid_from > 0 ? PCRE2_NOTBOL : 0) |
                                 (progress->valid_to < line.len ? PCRE2_NOTEOL : 0),
                             pattern->found, pattern->counting);
    if (status >= 0) {
        match->column = MIN(progress->valid_from + pcre2_get_ovector_pointer(pattern->found)[0], line.len);
        return PATTERN_FOUND;
    }
    if (status == PCRE2_ERROR_NOMATCH && to < valid.len)
        progress->from = progress->valid_from + to;
    else if (status == PCRE2_ERROR_NOMATCH && progress->valid_to < line.len)
        begin_stretch(progress, progress->valid_to + 1);
    else if (status != CALLOUT_PAUSES)
        return status == PCRE2_ERROR_NOMATCH ? PATTERN_ABSENT : PATTERN_TOO_COSTLY;
    return progress->steps > PATTERN_LINE_STEPS + PATTERN_STEPS_PER_BYTE * line.len ? PATTERN_TOO_COSTLY
                                                                                    : PATTERN_PAUSED;
}

static enum pattern_result match_line(struct pattern *pattern, struct pattern_match *match)
{
    struct progress *progress = &pattern->progress;
    if (!progress->has_begun) {
        enum pattern_result result = match->line.len > LONG_LINE_BYTES
                                         ? PATTERN_TOO_COSTLY
                                         : attempt_quickly(pattern, match->line, &match->column);
        if (result != PATTERN_TOO_COSTLY || !(pattern->counted_code || compile_counted(pattern)))
            return result;
        *progress = (struct progress){.has_begun = true};
        begin_stretch(progress, 0);
    }
    enum pattern_result result = attempt_counted(pattern, match);
    while (result == PATTERN_PAUSED && !is_pause_due(pattern))
        result = attempt_counted(pattern, match);
    progress->has_begun = result == PATTERN_PAUSED;
    return result;
}

/* The first lines, as many as can be tried at once; empty if the pattern or the first line does not allow it. */
static struct str first_block(const struct pattern *pattern, struct str lines)
{
    const char *last = pattern->stays_in_line && !pattern->progress.has_begun
                           ? memrchr(lines.data, '\n', MIN(lines.len, (size_t)LONG_LINE_BYTES / 2))
                           : NULL;
    return str_head(lines, last ? (size_t)(last - lines.data) + 1 : 0);
}

bool pattern_is_out_of_time(const struct pattern *pattern)
{
    return pattern->spent_ns / 1000 / 1000 / 1000 >= PATTERN_MAX_SECONDS;
}

static enum pattern_result find_regex(struct pattern *pattern, struct str lines, struct pattern_match *match)
{
    enum pattern_result result = PATTERN_ABSENT;
    for (size_t one_by_one_until = SIZE_MAX; !is_pause_due(pattern) && lines.len > 0 && result == PATTERN_ABSENT;) {
        struct str block = lines.len <= one_by_one_until ? first_block(pattern, lines) : STR("");
        if (block.len > 0 && attempt_quickly(pattern, block, &match->column) == PATTERN_ABSENT) {
            lines = str_skip(lines, block.len);
            continue;
        }
        one_by_one_until = block.len > 0 ? lines.len - block.len : one_by_one_until;
        match->line = str_cut(&lines, '\n');
        result = match_line(pattern, match);
    }
    if (result == PATTERN_ABSENT && lines.len > 0) {
        match->line = str_head(lines, 0);
        result = PATTERN_PAUSED;
    }
    return result;
}

enum pattern_result pattern_find(struct pattern *pattern, struct str lines, struct pattern_match *match)
{
    pattern->clock = uv_hrtime();
    enum pattern_result result = (pattern->is_regex ? find_regex : find_literal)(pattern, lines, match);
    if (result != PATTERN_PAUSED)
        return result;
    pattern->pause_at_ns = pattern->spent_ns + SLICE_NS;
    return pattern_is_out_of_time(pattern) ? PATTERN_TOO_COSTLY : PATTERN_PAUSED;
}
