#include "text/log_patterns.h"

#include <assert.h>

#include "text/pattern.h"

/* A sign stands early in its line, and the rest would only cost time. */
enum { EXAMINED_BYTES = 400 };

/* "src/a.c:3:5", "a.ts(3,5)", "A.java:[3,5]" */
#define LOCATION "\\S+?\\.\\w++(?::\\d++(?::\\d++)?|:?[(\\[]\\d++(?:, ?\\d++)*+[)\\]])"

/* Indentation, and what a program that relays another's output puts before each line: a time, the number of a
 * container build's stage, or the name of a service or package. The match begins where the relayed text does. */
static const char margin[] = "^(?:\\[?(?:\\d{4}[-/]\\d\\d[-/]\\d\\d[T ])?\\d\\d:\\d\\d:\\d\\d[.,\\d]*+Z?\\]?:? |#\\d++ "
                             "\\d++\\.\\d++ |\\d++[:>] ?"
                             "|[a-z][\\w.-]*+ ++\\| |[@a-z][\\w/.-]*+[: ](?:build|test|lint)[\\w:-]*: )?\\s*+\\K";

static const char passed[] =
    "^(?:[✔✓√▶✅]|ok\\b|PASS(?:ED)?\\b|X?(?:SKIP|XFAIL|XPASS)|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|# "
    "Subtest:|Passed "
    "|\\[ *(?:OK|RUN|PASS|PASSED) *\\]|\\(pass\\)|Tests run: \\d++, Failures: 0, Errors: 0|test result: ok)"
    "|\\.\\. *+(?:ok|OK|ignored|[Ss]kipped|Passed)\\b| (?:PASSED|SKIPPED|XFAIL)(?: +[\\[(]|$)| passed \\(\\d";

/* Progress, warnings, and the advice that a tool gives after any failure. */
static const char routine[] =
    "^(?:\\[INFO\\] )?(?:Download(?:ing|ed)|Compiling|Checking|Collecting|Installing|Fetching|Unpacking|Resolving"
    "|Requirement already|Using cached|Setting up|Get:\\d++|go: downloading|\\[ *+\\d++(?:%|/\\d++)\\]) "
    "|^(?:##\\[(?:endgroup|debug|warning)|\\[command\\]|travis_|npm (?:WARN|warn|notice)|> Task \\S++(?: [A-Z-]{9,})?$"
    "|\\S*make\\S* (?:Entering|Leaving)|\\d[\\d.]*+s (?:call|setup|teardown) |[\\w/.-]++(?: ++\\d++){2,4} ++[\\d.]++%"
    "|\\S++ ++(?:\\| ++[\\d.]++ ++){4}\\||[0-9a-f]{12}: |\\S++ [.s]++ ++\\[ *+\\d++%\\]$)";

static const char stack_frame[] = "^(?:at \\S|from \\S+:\\d|#\\d++ |# \\S+:\\d++:in |\\d++: +(?:0x|\\S+::))";

/* The first four letters, in either case, of the words that the rows marked `has_word` need. Most lines have none of
 * them, and looking for them costs far less than trying those rows. */
static const char *const word_starts[] = {
    "erro", "err!", "fail", "fata", "exce", "pani", "abor", "asse", "cann", "can'", "ould", "unab", "inva",
    "ille", "miss", "unde", "unkn", "unex", "deni", "foun", "such", "imed", "imeo", "faul", "sigs", "siga",
    "sigb", "sigk", "dump", "kill", "emor", "sani", "refu", "spac", "ltip", "exit", "cras", " rac", "expe",
};

struct row {
    struct log_sign sign;
    bool has_word;
    const char *pattern;
};

/* The first row that matches decides. */
static const struct row table[] = {
    /* GitHub Actions, the runners of Forgejo and Gitea, Travis, and Jenkins. Woodpecker has a log for each step. */
    {{LOG_STEP_FAILED, 100, 14, 0},
     false,
     "^(?:##\\[error\\](?:Process completed|The (?:operation was canceled|process .* failed|action .* timed out"
     "|job .* exceeded|runner has received))"
     "|❌ +Failure - |(?:[^ ]++ +\\[runner\\]: )?(?:exitcode '\\d++'|RUN exit status \\d)"
     "|(?:The command .*)?\" (?:failed and )?exited with [1-9]|No output has been received in|The job exceeded the max"
     "|Build step .* marked build as failure|Build timed out|ERROR: script returned exit code)"},
    /* The same runners, and GitLab's, which reports a failure only after it has cleaned up. */
    {{LOG_JOB_END, 100, 0, 0}, true, "^ERROR: Job failed"},
    {{LOG_JOB_END},
     false,
     "^(?:Post job cleanup\\.$|Cleaning up (?:orphan processes|project directory|file based)|⭐ +Run Post |🏁 +Job "
     "|Running after.script|Uploading artifacts for failed job|Done\\. Your build exited|Finished: "
     "(?:FAILURE|UNSTABLE))"},
    {{LOG_STEP_START},
     false,
     "^(?:\\$ \\S|⭐ +Run |✅ +Success - |The command .* exited with 0\\.$|\\[Pipeline\\] \\{ \\()"},
    {{LOG_GROUP_START}, false, "^(?:##\\[group\\]|::group::)Run "},
    {{LOG_STEP_SETTINGS}, false, "^(?:shell: \\S|with:$|env:$)"},
    {{LOG_GROUP_END}, false, "^(?:##\\[endgroup\\]|::endgroup::)"},

    /* Quoted source, echoed commands, warnings, and failures that were expected or did not happen. */
    {{LOG_HARMLESS},
     true,
     "^(?:\\d++ *)?\\|(?: |$)|^(?:\\++ |::group::|##\\[(?:group|command|debug)\\]|\\[command\\])|\\(ignored\\)$|# "
     "TODO\\b"
     "|(?i)^(?:[^\\s:]++:\\S*+ )?(?:npm |\\[|##\\[|::)?(?:warn(?:ing)?|note|in function)\\b(?!: (?:data "
     "race|\\w+sanitizer))"},
    {{LOG_ANNOTATION, 90, 2, 6}, true, "^(?:##\\[error\\]|::error[ :])"},
    /* A driver or a summary, which says that something failed but not why. */
    {{LOG_HINT, 35, 5, 2},
     true,
     "^(?:\\S*make(?:\\[\\d+\\])?: \\*\\*\\* \\[|collect2: |error:? (?:could not compile|test failed|aborting|Command "
     "failed)"
     "|FAILED \\(|FAIL$|test result: FAILED|(?:#|ℹ) fail [1-9]|BUILD FAIL|npm (?:ERR!|error))"
     "|(?i)(?<![\\w.:-])[1-9]\\d*+ (?:tests? |specs? |checks? )?(?:errors?|failed|failures?)\\b(?! to)"
     "|\\b(?:failures|errors|failed)[:=] ?[1-9]"},
    /* The heading of a failed test's details, or of all of them. */
    {{LOG_FAILURE, 100, 1, 14},
     false,
     "^(?:not ok\\b(?!.*# TODO)|● (?!Console)|--- FAIL|(?:FAIL|ERROR): \\S++(?: \\(|$)|_{3,} \\S.* _{3,}$|_ \\S.* _$"
     "|\\d++\\) \\S|# +Failed test |---- \\S++ stdout ----|(?:Failure|Error):$|Fail(?:ures|ed tests):|[1-9]\\d*+ "
     "failing"
     "|[-=─⎯━]++ (?:\\d++\\. )?(?:FAILURES|Fail(?:ure|ed)|Error)\\b|\\* What went wrong)"},
    /* A failed test, in a list or with its details. */
    {{LOG_FAILURE, 80, 2, 7}, false, "^(?:[✖✗✕✘×❌](?! \\d+ problem)|KO )"},
    {{LOG_FAILURE, 80, 2, 7},
     true,
     "^(?:FAIL(?:ED|URE)?[: \\t!]|\\W{0,2}\\[ *+(?:FAIL(?:ED)?|[Ff]ail) *+\\]|\\(fail\\)|Failed \\S++ \\[|ERROR "
     "\\S+::|ERROR$)"
     "|[ .](?:FAIL|FAILED|ERROR)(?: ++[\\[(][^\\])]++[\\])])?$|\\.\\.\\. ?Failed|\\*\\*\\* "
     "?(?:Failed|FAILED|Timeout|Exception)"
     "|<<< (?:FAILURE|ERROR)|' failed \\(\\d|^Failed \\d++/\\d"},
    /* A compiler's error. */
    {{LOG_FAILURE, 100, 2, 7},
     true,
     "(?i)^(?:\\[error\\] |error:? (?:in )?)" LOCATION "|^" LOCATION
     " ?:? *+(?:- )?(?:fatal |runtime |syntax |parse )?error\\b"
     "|^error(?:\\[[\\w-]+\\]| [a-z]+\\d+):|: error [a-z]++\\d++:|^\\d++:\\d++ +error\\b|^CMake Error"},
    /* A linker's error, or a crash. */
    {{LOG_FAILURE, 80, 3, 9},
     true,
     "[Uu]ndefined (?:reference|symbol)|multiple definition of|(?:ERROR|WARNING): \\w+Sanitizer|panicked at|^panic: "
     "|^fatal error: |DATA RACE|[Aa]ssertion\\b.* failed|Segmentation fault|SIG(?:SEGV|ABRT|BUS|KILL)|core dumped"
     "|\\bKilled\\b|[Oo]ut of memory|== Invalid (?:read|write|free)|No space left"},
    /* What a test expected. */
    {{LOG_FAILURE, 70, 5, 5}, false, "^E {3}"},
    {{LOG_FAILURE, 70, 5, 5},
     true,
     "^(?:[\\w.]*Assertion\\w*+(?: \\[\\w+\\])?(?::|$)|Failure/Error:|Failed asserting|Error Trace:|[Ee]xpected ?:)"},
    /* An exception, whose trace comes before it in some languages and after it in others. */
    {{LOG_MESSAGE, 55, 1, 12}, false, "^Traceback \\(most"},
    {{LOG_MESSAGE, 55, 5, 8},
     true,
     "^(?:Uncaught |Caused by: |Exception in thread \"[^\"]*\" |\\*\\* \\()?"
     "[\\w.$:\\\\]*(?:Error|Exception)(?: \\[\\w+\\])?(?:[:)]|$)|\\(\\w[\\w:]*Error\\)$"},
    /* A program that calls its own message an error, and the system's words for a failure. */
    {{LOG_MESSAGE, 50, 3, 6},
     true,
     "(?i)^(?:[\\w./+-]++:? ++)?(?:\\[(?:error|fatal)\\]|err!|fatal: |(?:fatal |runtime |parse )?error(?::| at | in | "
     "found))"
     "|^(?-i:E: |ERROR |error |FATAL )"},
    {{LOG_MESSAGE, 30, 3, 3},
     true,
     "No such file or directory|: (?:command )?not found|Permission denied|Connection refused|Could not resolve"
     "|[Tt]imed out"},
    /* A complaint about a place in a file, as from a linter, or a difference that a formatter found. */
    {{LOG_MESSAGE, 30, 2, 4},
     false,
     "^(?:(?:e: )?" LOCATION
     ":? ++(?!required from|(?i:warning|note)|in\\b)[\\w\\[]|--> \\S+:\\d|\\^[-^]++ \\w|diff --git "
     "|@@ -\\d|Diff in |[Ww]ould reformat)"},
    {{LOG_HARMLESS}, true, "(?i)\\b0 (?:fail|error)|\\b(?:fail\\w*|errors?)[:= ]+0\\b"},
    {{LOG_HINT, 18, 3, 4},
     true,
     "(?i)(?<![\\w/.=-])(?:errors?|fail(?:ed|ure)|fatal|abort(?:ed|ing)|crashed|cannot|can't|could not|unable to"
     "|invalid|illegal|missing|undefined|unknown|unexpected|denied|not found)(?![\\w/-]|\\.\\w)"},
};
static_assert(COUNT_OF(table) == LOG_SIGN_COUNT, "LOG_SIGN_COUNT is the number of rows");

enum { WORD_SLOT_BITS = 10, WORD_SLOTS = 1 << WORD_SLOT_BITS };

struct log_signs {
    struct pattern *margin, *passed, *routine, *stack_frame, *rows[COUNT_OF(table)];
    struct pattern *wordless;   /* any row that needs no word */
    uint32_t words[WORD_SLOTS]; /* a hash table of word_starts, with linear probing */
};

/* Shifts a letter, in lower case, into the last four. */
static uint32_t with_letter(uint32_t letters, char letter)
{
    return letters << 8 | (unsigned char)letter | 0x20;
}

/* The slot that holds these letters, or the empty one where they would go. */
static size_t word_slot(const struct log_signs *signs, uint32_t letters)
{
    size_t slot = letters * UINT32_C(0x9e3779b1) >> (32 - WORD_SLOT_BITS);
    while (signs->words[slot] && signs->words[slot] != letters)
        slot = (slot + 1) % WORD_SLOTS;
    return slot;
}

static bool has_word(const struct log_signs *signs, struct str line)
{
    uint32_t letters = 0;
    for (size_t i = 0; i < line.len; i++) {
        letters = with_letter(letters, line.data[i]);
        if (signs->words[word_slot(signs, letters)])
            return true;
    }
    return false;
}

static struct pattern *compile(struct arena *arena, const char *text)
{
    const char *error;
    struct pattern *pattern = pattern_new(arena, str_of(text), PATTERN_REGEX, &error);
    assert(pattern);
    return pattern;
}

struct log_signs *log_signs_new(struct arena *arena)
{
    struct log_signs *signs = ARENA_NEW(arena, struct log_signs);
    struct buf *wordless = arena_buf(arena);
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        signs->rows[i] = compile(arena, table[i].pattern);
        if (!table[i].has_word)
            buf_join(wordless, "|", str_of(table[i].pattern));
    }
    signs->wordless = compile(arena, buf_cstr(wordless));
    signs->margin = compile(arena, margin);
    signs->passed = compile(arena, passed);
    signs->routine = compile(arena, routine);
    signs->stack_frame = compile(arena, stack_frame);
    for (size_t i = 0; i < COUNT_OF(word_starts); i++) {
        uint32_t letters = 0;
        for (const char *letter = word_starts[i]; *letter; letter++)
            letters = with_letter(letters, *letter);
        signs->words[word_slot(signs, letters)] = letters;
    }
    return signs;
}

static struct str examined_part(struct log_signs *signs, struct str line)
{
    struct pattern_match match;
    line = str_head(line, EXAMINED_BYTES);
    return pattern_find(signs->margin, line, &match) == PATTERN_FOUND ? str_skip(line, match.column) : line;
}

const struct log_sign *log_sign_of(struct log_signs *signs, struct str line)
{
    line = examined_part(signs, line);
    bool with_word = has_word(signs, line), wordless = pattern_matches(signs->wordless, line);
    if (!wordless && (!with_word || pattern_matches(signs->passed, line)))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if ((table[i].has_word ? with_word : wordless) && pattern_matches(signs->rows[i], line))
            return table[i].sign.role == LOG_HARMLESS ? NULL : &table[i].sign;
    return NULL;
}

size_t log_sign_index(const struct log_sign *sign)
{
    return (size_t)((const struct row *)sign - table);
}

enum log_context log_context_of(struct log_signs *signs, struct str line)
{
    line = examined_part(signs, line);
    if (pattern_matches(signs->passed, line))
        return LOG_PASSED;
    if (pattern_matches(signs->routine, line))
        return LOG_ROUTINE;
    return pattern_matches(signs->stack_frame, line) ? LOG_STACK_FRAME : LOG_ORDINARY;
}
