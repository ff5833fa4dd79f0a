#include "text/log_grep.h"

#include "text/lines.h"

struct pattern *log_grep_pattern(struct arena *arena, struct str query, const char **error)
{
    /* Plain words mean the same as a literal, which is found much faster. */
    bool is_plain = str_is_word(query, " _-:/=,;'\"<>@#%&!~`");
    return pattern_new(arena, query, PATTERN_IGNORE_CASE | (is_plain ? 0 : PATTERN_REGEX), error);
}

/* A match and all its context should fit the budget. */
static size_t line_width(const struct log_grep *grep)
{
    enum { LEAST_WIDTH = 40, AROUND_A_LINE = 20 };
    size_t share = grep->budget / (size_t)(2 * grep->context + 1);
    return MIN(MAX(share, (size_t)(LEAST_WIDTH + AROUND_A_LINE)) - AROUND_A_LINE, (size_t)LOG_QUOTE_WIDTH);
}

static void show(struct log_grep *grep, int64_t number, const struct pattern_match *match)
{
    log_add_number(grep->out, grep->last_shown, number, number == grep->last_match);
    log_add_clipped(grep->out, match->line, match->column, line_width(grep));
    buf_add_char(grep->out, '\n');
    grep->last_shown = number;
}

/* A match that does not fit with its context is taken back, and begins the next reply. */
static bool still_fits(struct log_grep *grep)
{
    if (grep->out->len <= grep->budget || grep->matches <= 1)
        return true;
    grep->out->len = grep->match_start;
    grep->next_line = grep->last_match;
    grep->matches--;
    return false;
}

/* Takes lines that do not match, from *number on. Only the first and the last few of them can be context. */
static bool pass_over(struct log_grep *grep, struct str lines, int64_t *number)
{
    for (; lines.len > 0 && grep->last_match > 0 && *number <= grep->last_match + grep->context; ++*number) {
        struct str line = str_cut(&lines, '\n');
        if (*number > grep->last_shown)
            show(grep, *number, &(struct pattern_match){line});
    }
    *number += count_line_breaks(lines);
    for (int64_t back = 1; back <= grep->context && lines.len > 0; back++) {
        struct str line = take_last_line(&lines);
        log_history_add(&grep->history, *number - back, str_head(line, line.len - 1));
    }
    return still_fits(grep);
}

static bool show_match(struct log_grep *grep, int64_t number, const struct pattern_match *match)
{
    /* Another piece of a long line that has matched already. */
    if (number == grep->last_match)
        return true;
    grep->match_start = grep->out->len;
    grep->last_match = number;
    grep->matches++;
    for (int64_t before = MAX(number - grep->context, grep->last_shown + 1); before < number; before++)
        show(grep, before, &(struct pattern_match){log_history_get(&grep->history, before)});
    show(grep, number, match);
    return still_fits(grep);
}

static void put_off(struct log_grep *grep, struct log_block block)
{
    buf_add(grep->backlog, (struct str){(const char *)&block, sizeof block});
    buf_add(grep->backlog, block.text);
}

bool log_grep_is_behind(const struct log_grep *grep)
{
    return grep->backlog && grep->backlog->len > 0;
}

bool log_grep_resume(struct log_grep *grep)
{
    struct buf waiting = *grep->backlog;
    *grep->backlog = (struct buf){0};
    bool wants_more = true;
    for (struct str rest = buf_str(&waiting); rest.len > 0 && wants_more;) {
        struct log_block block;
        memcpy(&block, rest.data, sizeof block);
        block.text.data = rest.data + sizeof block;
        rest = str_skip(rest, sizeof block + block.text.len);
        wants_more = log_grep_add(grep, &block);
    }
    buf_free(&waiting);
    return wants_more;
}

bool log_grep_add(void *context, const struct log_block *block)
{
    struct log_grep *grep = context;
    if (log_grep_is_behind(grep)) {
        put_off(grep, *block);
        return true;
    }
    struct str rest = block->text;
    int64_t number = block->first_line;
    for (int64_t skipped = number; skipped < grep->from_line && rest.len > 0; skipped++)
        str_cut(&rest, '\n');
    pass_over(grep, str_head(block->text, block->text.len - rest.len), &number);
    while (rest.len > 0) {
        struct pattern_match match = {rest};
        enum pattern_result result = pattern_find(grep->pattern, rest, &match);
        size_t before = result == PATTERN_ABSENT ? rest.len : (size_t)(match.line.data - rest.data);
        if (!pass_over(grep, str_head(rest, before), &number))
            return false;
        if (result == PATTERN_PAUSED && grep->backlog)
            put_off(grep, (struct log_block){str_skip(rest, before), number});
        if (result == PATTERN_ABSENT || log_grep_is_behind(grep))
            break;
        if (result == PATTERN_PAUSED) {
            rest = str_skip(rest, before);
            continue;
        }
        if (result == PATTERN_TOO_COSTLY) {
            grep->gave_up_at = number;
            return false;
        }
        if (!show_match(grep, number++, &match))
            return false;
        rest = str_skip(rest, before + match.line.len + 1);
    }
    return true;
}
