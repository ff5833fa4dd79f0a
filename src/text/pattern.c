#include "text/pattern.h"

#include <ctype.h>
#include <time.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* PCRE2 counts its steps afresh at each starting place, and not all of them. So the places of a long line are tried in
 * growing stretches, with an eye on the clock. */
enum { LONG_LINE_BYTES = 1024, MAX_STRETCH_BYTES = 128 };

struct pattern {
    pcre2_code *code;
    pcre2_match_data *found;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    bool is_regex, is_jitted, starts_with_line, stays_in_line;
    long tick;
    clock_t deadline; /* 0 until the clock is first read */
};

static void release(void *object)
{
    struct pattern *pattern = object;
    pcre2_match_data_free(pattern->found);
    pcre2_match_context_free(pattern->limits);
    pcre2_jit_stack_free(pattern->stack);
    pcre2_code_free(pattern->code);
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
    uint32_t options = (flags & PATTERN_REGEX ? PCRE2_USE_OFFSET_LIMIT | PCRE2_UCP : PCRE2_LITERAL) |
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
    uint32_t first_type, newline;
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &jit_size);
    pcre2_pattern_info(code, PCRE2_INFO_NEWLINE, &newline);
    pcre2_pattern_info(code, PCRE2_INFO_FIRSTCODETYPE, &first_type);
    pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &options);
    struct pattern *pattern = ARENA_NEW(arena, struct pattern);
    *pattern = (struct pattern){code,
                                must(pcre2_match_data_create(1, NULL)),
                                must(pcre2_match_context_create(NULL)),
                                pcre2_jit_stack_create(32 * KIB, MIB, NULL),
                                .is_regex = flags & PATTERN_REGEX,
                                .is_jitted = jit_size > 0,
                                .stays_in_line = newline == PCRE2_NEWLINE_LF && stays_in_line(query),
                                .starts_with_line = first_type == 2 || options & PCRE2_ANCHORED};
    arena_on_free(arena, release, pattern);
    pcre2_jit_stack_assign(pattern->limits, NULL, pattern->stack);
    pcre2_set_match_limit(pattern->limits, PATTERN_MAX_STEPS);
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

static enum pattern_result attempt(struct pattern *pattern, struct str text, size_t from, size_t *at)
{
    int status = (pattern->is_jitted ? pcre2_jit_match : pcre2_match)(pattern->code, (PCRE2_SPTR)text.data, text.len,
                                                                      from, 0, pattern->found, pattern->limits);
    if (status < 0)
        return status == PCRE2_ERROR_NOMATCH ? PATTERN_ABSENT : PATTERN_TOO_COSTLY;
    *at = MIN(pcre2_get_ovector_pointer(pattern->found)[0], text.len);
    return PATTERN_FOUND;
}

static bool out_of_time(struct pattern *pattern)
{
    /* Processor time costs a system call, so it is read only when the coarse clock has moved. */
    struct timespec coarse;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse);
    if (coarse.tv_nsec == pattern->tick)
        return false;
    pattern->tick = coarse.tv_nsec;
    clock_t now = clock();
    if (!pattern->deadline)
        pattern->deadline = now + CLOCKS_PER_SEC / 1000 * PATTERN_MAX_MS;
    return now > pattern->deadline;
}

static enum pattern_result match_line(struct pattern *pattern, struct pattern_match *match)
{
    for (size_t from = 0, to = 0; !out_of_time(pattern); from = to) {
        to += MIN(from + 1, MAX_STRETCH_BYTES);
        bool is_last = pattern->starts_with_line || match->line.len - from <= LONG_LINE_BYTES;
        pcre2_set_offset_limit(pattern->limits, is_last ? PCRE2_UNSET : to);
        enum pattern_result result = attempt(pattern, match->line, from, &match->column);
        if (result != PATTERN_ABSENT || is_last)
            return result;
    }
    return PATTERN_TOO_COSTLY;
}

/* A literal cannot span lines, so all of them are searched at once. */
static enum pattern_result find_literal(struct pattern *pattern, struct str lines, struct pattern_match *match)
{
    size_t at = 0;
    enum pattern_result result = lines.len ? attempt(pattern, lines, 0, &at) : PATTERN_ABSENT;
    if (result != PATTERN_FOUND)
        return result;
    const char *break_before = memrchr(lines.data, '\n', at);
    size_t start = break_before ? (size_t)(break_before - lines.data) + 1 : 0;
    lines = str_skip(lines, start);
    *match = (struct pattern_match){str_cut(&lines, '\n'), at - start};
    return result;
}

static enum pattern_result attempt_whole(struct pattern *pattern, struct str short_text)
{
    size_t at;
    pcre2_set_offset_limit(pattern->limits, PCRE2_UNSET);
    return attempt(pattern, short_text, 0, &at);
}

/* Drops lines that cannot match, many at a time. Returns how many bytes may remain once it is worth trying again. */
static size_t skip_unmatched(struct pattern *pattern, struct str *lines)
{
    while (pattern->stays_in_line && lines->len > 0 && !out_of_time(pattern)) {
        const char *last = memrchr(lines->data, '\n', MIN(lines->len, (size_t)LONG_LINE_BYTES));
        size_t len = last ? (size_t)(last - lines->data) + 1 : 1;
        if (!last || attempt_whole(pattern, str_head(*lines, len)) != PATTERN_ABSENT)
            return lines->len - len;
        *lines = str_skip(*lines, len);
    }
    return 0;
}

bool pattern_matches(struct pattern *pattern, struct str line)
{
    return attempt_whole(pattern, line) == PATTERN_FOUND;
}

enum pattern_result pattern_find(struct pattern *pattern, struct str lines, struct pattern_match *match)
{
    if (!pattern->is_regex)
        return find_literal(pattern, lines, match);
    pattern->deadline = 0;
    enum pattern_result result = PATTERN_ABSENT;
    while (lines.len > 0 && result == PATTERN_ABSENT) {
        for (size_t beyond = skip_unmatched(pattern, &lines); lines.len > beyond && result == PATTERN_ABSENT;) {
            match->line = str_cut(&lines, '\n');
            result = match_line(pattern, match);
        }
    }
    return result;
}
