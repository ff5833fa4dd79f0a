#include "text/log_patterns.h"

#include <assert.h>

#include "text/pattern.h"

/* A sign stands early in its line, and the rest would only cost time. */
enum { EXAMINED_BYTES = 1000 };

/* "src/a.c:3:5", "a.ts(3,5)" */
#define LOCATION "^\\s*+\\S+?\\.\\w++(?::\\d++(?::\\d++)?|\\(\\d++(?:,\\d++)?\\))"

static const char passes[] =
    "^\\s*+(?:✔|✓|√|▶|ok\\b|PASS\\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|# Subtest:|\\[ *(?:OK|RUN|PASSED) *\\])"
    "|\\.\\. *(?:ok|ignored|skipped|Passed)\\b| (?:PASSED|SKIPPED|XFAIL)(?: +[\\[(]|$)";

/* The first that matches decides. A score of 0 keeps a harmless line from the rows below. */
static const struct log_sign table[] = {
    /* Quoted source, echoed commands, and failures that were expected. */
    {.pattern = "^\\s*+(?:\\d++ *)?\\|(?: |$)|^(?:\\++ |::group::|##\\[(?:group|command)\\])|\\(ignored\\)$|# TODO\\b"},
    /* The runner's own report: what the step printed last is the best guess for an unknown tool. */
    {72, 12, 0, 200,
     "^(?:##\\[error\\]Process completed|ERROR: Job failed|\\s*+❌ +Failure - "
     "|(?:[^ ]++ +\\[runner\\]: )?exitcode '\\d+')"},
    /* A driver or a summary, which says that something failed but not why. */
    {46, 4, 0, 40,
     "^(?:\\S*make(?:\\[\\d+\\])?: \\*\\*\\* \\[|collect2: |error: (?:could not compile|test failed|aborting)"
     "|FAILED \\(|test result: FAILED|(?:#|ℹ) fail [1-9]|[1-9]\\d* errors?\\b|compilation terminated"
     "|BUILD FAILED|Tests: +\\d+ failed)"},
    /* A failed test, with its details or only in a list. */
    {85, 0, 14, 0,
     "^\\s*+(?:not ok\\b|✖(?! \\d+ problem)|✗|✕|● |--- FAIL|FAIL(?:ED)?[: \\t]|ERROR: \\w+ \\(|\\[ +FAILED +\\]"
     "|_{3,} \\S+ _{3,}$|\\d+\\) (?:Failure|Error):|# +Failed test )"},
    {65, 0, 0, 0, " (?:FAIL|FAILED|ERROR)(?: +\\[[ \\d]+%\\])?$|\\*\\*\\*(?:Failed|Timeout|Exception)"},
    /* A compiler's error. */
    {90, 2, 5, 0,
     "(?i)" LOCATION ":? *+(?:- )?(?:fatal |runtime |syntax )?error\\b|^error(?:\\[\\w+\\]| [a-z]+\\d+):"
     "|^(?:##\\[error\\]|::error[ :])"},
    /* A linker's error, or a crash. */
    {90, 2, 10, 0,
     "undefined (?:reference|symbol)|multiple definition of|(?:ERROR|WARNING): \\w+Sanitizer|panicked at|^panic: "
     "|[Aa]ssertion\\b.* failed|Segmentation fault|SIG(?:SEGV|ABRT|BUS|KILL)|core dumped|\\bKilled\\b"
     "|[Oo]ut of memory|== Invalid (?:read|write|free)"},
    /* An exception, whose trace comes before it in some languages and after it in others. */
    {76, 6, 5, 0,
     "^(?:E +|\\s*+)(?:Uncaught |Caused by: |Exception in thread \"[^\"]*\" )?"
     "[\\w.$]*(?:Error|Exception)(?: \\[\\w+\\])?(?::|$)"},
    /* A program that calls its own message an error. */
    {68, 3, 6, 0,
     "(?i)^\\s*+(?:[\\w./+-]++:? ++)?(?:\\[error\\]|err!|fatal: |(?:fatal |runtime )?error(?:: | at | in ))"
     "|^E(?::| {3})|\\*\\*\\* "},
    {.pattern = "(?i)^\\s*+(?:[^\\s:]++:\\S*+ )?(?:npm |\\[|##\\[|::)?(?:warn(?:ing)?|note|in function)\\b"},
    /* The system's words for a failure. */
    {60, 3, 3, 0,
     "No such file or directory|: (?:command )?not found|Permission denied|No space left|Connection refused"
     "|Could not resolve|[Tt]imed out"},
    /* A complaint about a place in a file, as from a linter or an interpreter. */
    {55, 2, 3, 0,
     LOCATION ":? +(?!required from)\\w|^\\s*+\\d+:\\d+ +error\\b|^\\s*+\\^[-^]++ \\w| at \\S+ line \\d+\\.$"},
    {.pattern = "(?i)\\b0 (?:fail|error)|\\b(?:fail\\w*|errors?)[:= ]+0\\b"},
    {30, 3, 4, 0,
     "(?i)(?<![\\w/.=-])(?:errors?|fail(?:ed|ure)|fatal|abort(?:ed|ing)|cannot|can't|could not|unable to"
     "|invalid|illegal|missing|undefined|unknown|unexpected|denied|not found)(?![\\w/-]|\\.\\w)"},
};

struct log_signs {
    struct pattern *passes, *patterns[COUNT_OF(table)];
};

static struct pattern *compile(struct arena *arena, const char *text)
{
    const char *error;
    struct pattern *pattern = pattern_new(arena, str_of(text), PATTERN_REGEX, &error);
    assert(pattern);
    return pattern;
}

static bool matches(struct pattern *pattern, struct str line)
{
    return pattern_matches(pattern, str_head(line, EXAMINED_BYTES));
}

struct log_signs *log_signs_new(struct arena *arena)
{
    struct log_signs *signs = ARENA_NEW(arena, struct log_signs);
    signs->passes = compile(arena, passes);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        signs->patterns[i] = compile(arena, table[i].pattern);
    return signs;
}

bool log_line_passes(struct log_signs *signs, struct str line)
{
    return matches(signs->passes, line);
}

const struct log_sign *log_sign_of(struct log_signs *signs, struct str line)
{
    if (log_line_passes(signs, line))
        return NULL;
    /* Most lines show no sign, and then the rows for harmless lines need not be tried. */
    size_t row = 0;
    while (row < COUNT_OF(table) && !(table[row].score > 0 && matches(signs->patterns[row], line)))
        row++;
    if (row == COUNT_OF(table))
        return NULL;
    for (size_t above = 0; above < row; above++)
        if (table[above].score == 0 && matches(signs->patterns[above], line))
            return NULL;
    return &table[row];
}
