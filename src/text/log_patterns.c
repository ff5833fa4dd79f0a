/* Every line of a log passes through here, so a line is tried against few patterns. One combined pattern holds all the
 * rows that look only at the start of a line, and any other row is tried only if the line has one of its words.
 *
 * Unlike those of text/pattern.h, these patterns match bytes, which takes half the time. So a character beyond ASCII
 * cannot stand in a class. */
#include "text/log_patterns.h"

#include <assert.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/buf.h"

/* A sign stands early in its line, and the rest would only cost time. */
enum { EXAMINED_BYTES = 400 };

/* clang-format off */

/* Indentation, and what a program that relays another's output puts before each line: a time, the number of a container
 * build's stage, the name of a service or package, or the start of a group. The rows see what follows it. */
#define MARGIN \
    "^(?:(?=[\\[\\d])(?:\\[?(?:\\d{4}[-/]\\d\\d[-/]\\d\\d[T ])?\\d\\d:\\d\\d:\\d\\d[.,\\d]*+Z?\\]?:? |\\d++[:>] ?)" \
    "|#\\d++ (?:\\d++\\.\\d++ |(?=ERROR))" \
    "|[@a-z][\\w/.-]*+(?: ++\\| |[: ](?:build|test|lint|check|typecheck)[\\w:-]*: )" \
    "|(?:##\\[group\\]|::group::)(?=FAIL|❌|✕|✖))?+\\s*+\\K"

/* "src/a.c:3:5", "a.ts(3,5)", "A.java:[3,5]" */
#define LOCATION "(?:[^\\s.]*+\\.)+?\\w++(?::\\d++(?::\\d++)?|:?[(\\[]\\d++(?:, ?\\d++)*+[)\\]])"

/* A test that passed or was skipped, by the start of its line and by the rest. */
#define PASSED_START \
    "✔|✓|√|▶|✅(?! +Success - )|ok\\b|PASS(?:ED)?\\b|X?(?:SKIP|XFAIL|XPASS)|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|# Subtest:" \
    "|Passed |\\[ *+(?:OK|RUN|PASS|PASSED) *+\\]|\\(pass\\)|Tests run: \\d++, Failures: 0, Errors: 0|test result: ok"
#define PASSED_REST \
    "\\.\\. *+(?:ok|OK|ignored|[Ss]kipped|Passed)\\b| (?:PASSED|SKIPPED|XFAIL)(?: +[\\[(]|$| \\w++/)| passed \\(\\d"

/* These take back a sign that a line's words suggested. */
static const char excuses[] = PASSED_REST "|\\(ignored\\)$|# TODO\\b";

/* Each is matched at the end of the margin. */
static const char *const contexts[] = {
    [LOG_PASSED] = PASSED_START "|.*?(?:" PASSED_REST ")",
    /* Progress, tables of coverage and timings, and the runner's chatter. */
    [LOG_ROUTINE] =
        "(?:\\[INFO\\] )?(?:Download(?:ing|ed)|Compiling|Checking|Collecting|Installing|Fetching|Unpacking|Resolving"
        "|Requirement already|Using cached|Setting up|Get:\\d++|go: downloading|\\[ *+\\d++(?:%|/\\d++)\\]) "
        "|##\\[(?:endgroup|debug|warning|start-action|end-action)|::(?:endgroup|debug)|\\[command\\]|travis_"
        "|npm (?:WARN|warn|notice)|> Task \\S++(?: [A-Z-]{9,})?$|\\S*make\\S* (?:Entering|Leaving)"
        "|\\d[\\d.]*+s (?:call|setup|teardown) |[\\w/.-]++(?: ++\\d++){2,4} ++[\\d.]++%"
        "|\\S++ ++(?:\\| ++[\\d.]++ ++){4}\\||[0-9a-f]{12}: |\\S++ [.s]++ ++\\[ *+\\d++%\\]$|[\\w :]++% \\(\\d++/",
    [LOG_STACK_FRAME] = "at \\S|from \\S+:\\d|#\\d++ |# \\S+:\\d++:in |\\d++: +(?:0x|\\S+::)|\\S+:\\d++:in [`']",
    /* A ruler says no more than an empty line. */
    [LOG_BLANK] = "$|(?:[-=_*#]|─|━|⎯){20,}+\\s*+$",
};

struct row {
    struct log_sign sign;
    /* Four letters, in lower case, of each word by which the pattern can match. Without them it is matched only at the
     * end of the margin. */
    const char *words;
    const char *pattern;
};

/* The first row that matches decides. */
static const struct row table[] = {
    {{LOG_HARMLESS}, NULL, PASSED_START},

    /* GitHub Actions, the runners of Forgejo and Gitea, Travis, and Jenkins. Woodpecker has a log for each step. */
    {{LOG_STEP_FAILED}, NULL,
     "##\\[error\\](?:Process completed|The (?:operation was canceled|process .* failed|action .*timed out"
     "|job .*exceeded|runner has received))"
     "|❌ +Failure - |exitcode '\\d++'|RUN exit status \\d"
     "|⚙\\S*+ ++\\[runner\\]: (?:exitcode|exit |RUN exit|context (?:canceled|deadline))"
     "|(?:The command .*)?\" (?:failed and )?exited with [1-9]|No output has been received in|The job exceeded the max"
     "|Build step .* marked build as failure|Build timed out|ERROR: script returned exit code"},
    {{LOG_STEP_EXCUSED}, NULL,
     "Failed but continue next step|⚙\\S*+ ++\\[runner\\]: Failed to execute step \\(but continue-on-error"},
    /* The same runners, and GitLab's, which reports a failure only after it has cleaned up. */
    {{LOG_JOB_END, 40}, NULL, "ERROR: Job failed"},
    {{LOG_JOB_END}, NULL,
     "Post job cleanup\\.$|Print service container logs: |Stop and remove container: |⭐ +Run Post |🏁 +Job failed"
     "|Cleaning up (?:orphan processes|project directory|file based|container for job)|Running after.script"
     "|Uploading artifacts for failed job|Done\\. Your build exited|Finished: (?:FAILURE|UNSTABLE)"},
    {{LOG_STEP_START}, NULL, "⭐ +Run |✅ +Success - "},
    {{LOG_PROMPT}, NULL, "\\$ \\S|The command .* exited with 0\\.$|\\[Pipeline\\] \\{ \\("},
    {{LOG_GROUP_START}, NULL, "(?:##\\[group\\]|::group::)Run "},
    {{LOG_STEP_SHELL}, NULL, "shell: \\S"},
    {{LOG_STEP_SETTINGS}, NULL, "with:$|env:$"},
    {{LOG_GROUP_END}, NULL, "##\\[endgroup\\]|::endgroup::"},

    /* Quoted source, echoed commands, and warnings. */
    {{LOG_HARMLESS}, NULL,
     "\\d*+ *+\\|(?: |$)|\\++ |::group::|##\\[(?:group|command|debug)\\]|\\[command\\]"
     "|(?i:(?:[^\\s:]++:\\S*+ )?(?:npm |\\[|##\\[|::)?(?:warn(?:ing)?|note|in function)\\b"
     "(?!: (?:data race|\\w+sanitizer)))"},
    {{LOG_ANNOTATION, 90, 2, 6}, NULL, "##\\[error\\]|::error[ :]"},
    /* A compiler's error. */
    {{LOG_FAILURE, 100, 2, 7}, "erro",
     "(?i)^(?:(?:\\[error\\] |error:? (?:in )?)" LOCATION
     "|" LOCATION " ?:? *+(?:- )?(?:fatal |runtime |syntax |parse )?error\\b"
     "|error(?:\\[[\\w-]+\\]| [a-z]+\\d+):|.*?: error [a-z]++\\d++:|\\d++:\\d++ +error\\b|CMake Error)"},
    /* A driver's report, and a count of failures. */
    {{LOG_SUMMARY, 35, 5, 2}, NULL,
     "g?make(?:\\[\\d+\\])?: \\*\\*\\* \\[|collect2: |error:? (?:could not compile|test failed|aborting|Command failed)"
     "|FAILED \\(|FAIL$|test result: FAILED|(?:#|ℹ) fail [1-9]|BUILD FAIL|npm (?:ERR!|error)|\\W*+ELIFECYCLE"},
    {{LOG_SUMMARY, 35, 5, 2}, "erro fail",
     "(?i)(?<![\\w.:-])[1-9]\\d*+ (?:tests? |specs? |checks? )?(?:errors?|failed|failures?)\\b(?! to)"
     "|\\b(?:failures|errors|failed)[:=] ?[1-9]"},
    /* The heading of a failed test's details, or of all of them. */
    {{LOG_FAILURE, 100, 1, 14}, NULL,
     "not ok\\b(?!.*# TODO)|● (?!Console)|(?:FAIL|ERROR): \\S++(?: \\(|$)|_{3,}+ \\S.* _{3,}$|_ \\S.* _$|\\d++\\) \\S"
     "|# +Failed test |---- \\S++ stdout ----|(?:Failure|Error):$|Fail(?:ures|ed tests):|[1-9]\\d*+ failing"
     "|(?:[-=]|─|⎯|━)++ (?:\\d++\\. )?(?:FAILURES|ERRORS|Fail(?:ure|ed)|Error)\\b|\\* What went wrong"},
    /* Go prints a test's details before this line when it is verbose, and otherwise after it. */
    {{LOG_FAILURE, 100, 6, 10}, NULL, "--- FAIL"},
    /* A failed test, in a list or with its details. */
    {{LOG_FAILURE, 80, 2, 7}, NULL,
     "(?:✖|✗|✕|✘|×|❌)(?! \\d+ problem)|KO |FAIL(?:ED|URE)?[: \\t!]|[^\\w\\[]{0,6}+\\[ *+(?:FAIL(?:ED)?|[Ff]ail) *+\\]"
     "|\\(fail\\)|Failed (?:\\S++ \\[|\\d++/\\d)|ERROR(?:$| \\S+::)"},
    {{LOG_FAILURE, 80, 2, 7}, "fail erro imeo exce",
     "[ .](?:FAIL|FAILED|ERROR)(?: ++[\\[(][^\\])]++[\\])])?$|\\.\\.\\. ?Failed|<<< (?:FAILURE|ERROR)|' failed \\(\\d"
     "|\\*\\*\\* ?(?:Failed|FAILED|Timeout|Exception)|\\] FAILED "},
    /* A linker's error, or a crash. */
    {{LOG_FAILURE, 80, 3, 9}, "unde ltip sani pani fata race erti faul sigs siga sigb sigk dump kill emor inva left",
     "[Uu]ndefined (?:reference|symbol)|multiple definition of|(?:ERROR|WARNING): \\w+Sanitizer|panicked at|DATA RACE"
     "|[Aa]ssertion\\b.* failed|Segmentation fault|SIG(?:SEGV|ABRT|BUS|KILL)|core dumped|\\bKilled\\b"
     "|[Oo]ut of memory|== Invalid (?:read|write|free)|No space left|^panic: |^fatal error: "},
    /* What a test expected. */
    {{LOG_FAILURE, 70, 5, 5}, NULL, "E {3}|Failure/Error:|Failed asserting|Error Trace:|[Ee]xpected ?:"},
    {{LOG_FAILURE, 70, 5, 5}, "erti", "^[\\w.]*Assertion\\w*+(?: \\[\\w+\\])?(?::|$)"},
    /* An exception, whose trace comes before it in some languages and after it in others. */
    {{LOG_MESSAGE, 55, 1, 12}, NULL, "Traceback \\(most"},
    {{LOG_MESSAGE, 45, 4, 8}, NULL, "[Ss]tack ?(?:[Tt]race|traceback|backtrace):|goroutine \\d++ \\[running"},
    {{LOG_MESSAGE, 55, 5, 8}, "erro exce",
     "^(?:Uncaught |Caused by: |Exception in thread \"[^\"]*\" |\\*\\* \\()?"
     "[\\w.$:\\\\]*(?:Error|Exception)(?: \\[\\w+\\])?(?:[:)]|$)|\\(\\w[\\w:]*Error\\)$"},
    /* A program that calls its own message an error, and the system's words for a failure. */
    {{LOG_MESSAGE, 50, 3, 6}, NULL, "E: |ERROR |error |FATAL |ERR_[A-Z_]++ "},
    {{LOG_MESSAGE, 50, 3, 6}, "erro err! fata",
     "(?i)^(?:[\\w./+-]++:? ++)?(?:\\[(?:error|fatal)\\]|err!|fatal: "
     "|(?:fatal |runtime |parse )?error(?::| at | in | found))"},
    {{LOG_MESSAGE, 30, 3, 3}, "such foun deni refu ould imed",
     "No such file or directory|: (?:command )?not found|Permission denied|Connection refused|Could not resolve"
     "|[Tt]imed out"},
    /* A complaint about a place in a file, as from a linter, or a difference that a formatter found. */
    {{LOG_MESSAGE, 30, 2, 4}, NULL,
     "(?:e: )?" LOCATION ":? ++(?!required from|(?i:warning|note)|in\\b)[\\w\\[]|--> \\S+:\\d|\\^[-^]++ \\w|diff --git |@@ -\\d|Diff in "
     "|[Ww]ould reformat"},
    {{LOG_HARMLESS}, "erro fail", "(?i)\\b0 (?:fail|error)|\\b(?:fail\\w*|errors?)[:= ]+0\\b"},
    {{LOG_HINT, 18, 3, 4}, "erro fail fata abor cras cann can' ould unab inva ille miss unde unkn unex deni foun",
     "(?i)(?<![\\w/.=-])(?:errors?|fail(?:ed|ure)|fatal|abort(?:ed|ing)|crashed|cannot|can't|could not|unable to"
     "|invalid|illegal|missing|undefined|unknown|unexpected|denied|not found)(?![\\w/-]|\\.\\w)"},
};
/* clang-format on */
static_assert(COUNT_OF(table) <= LOG_MAX_SIGNS, "a set of rows is the bits of a uint32_t");

enum { WORD_LETTERS = 4, WORD_SLOT_BITS = 12, WORD_SLOTS = 1 << WORD_SLOT_BITS };

struct log_signs {
    pcre2_match_data *found;
    pcre2_code *starts, *contexts; /* see compile_choice */
    pcre2_code *excuses, *rows[COUNT_OF(table)];
    /* A hash table, with linear probing, from a word's letters to the set of rows that name it. */
    uint32_t words[WORD_SLOTS], word_rows[WORD_SLOTS];
};

/* Setting this bit in each byte makes a letter lower case. */
static uint32_t letters_at(const char *text)
{
    uint32_t letters;
    memcpy(&letters, text, WORD_LETTERS);
    return letters | UINT32_C(0x20202020);
}

/* The slot that holds these letters, or the empty one where they would go. */
static size_t word_slot(const struct log_signs *signs, uint32_t letters)
{
    size_t slot = letters * UINT32_C(0x9e3779b1) >> (32 - WORD_SLOT_BITS);
    while (__builtin_expect(signs->words[slot] != 0, 0) && signs->words[slot] != letters)
        slot = (slot + 1) % WORD_SLOTS;
    return slot;
}

static uint32_t rows_with_words_of(const struct log_signs *signs, struct str line)
{
    uint32_t rows = 0;
    for (size_t i = 0; i + WORD_LETTERS <= line.len; i++)
        rows |= signs->word_rows[word_slot(signs, letters_at(line.data + i))];
    return rows;
}

static void add_words(struct log_signs *signs, size_t row)
{
    for (struct str words = str_of(table[row].words); words.len > 0;) {
        uint32_t letters = letters_at(str_cut(&words, ' ').data);
        size_t slot = word_slot(signs, letters);
        signs->words[slot] = letters;
        signs->word_rows[slot] |= UINT32_C(1) << row;
    }
}

static void free_code(void *code)
{
    pcre2_code_free(code);
}

static void free_match_data(void *found)
{
    pcre2_match_data_free(found);
}

static pcre2_code *compile(struct arena *arena, const char *text)
{
    int cause;
    size_t offset;
    pcre2_code *code = must(pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, &cause, &offset, NULL));
    arena_on_free(arena, free_code, code);
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* where there is no JIT, the pattern is interpreted */
    return code;
}

static bool matches(struct log_signs *signs, const pcre2_code *code, struct str line)
{
    return pcre2_match(code, (PCRE2_SPTR)line.data, line.len, 0, 0, signs->found, NULL) >= 0;
}

/* One pattern that skips the margin and then tries each of these that is not NULL. Its mark tells which matched. */
static pcre2_code *compile_choice(struct arena *arena, const char *const *patterns, size_t count)
{
    struct buf *text = arena_buf(arena);
    buf_add_cstr(text, MARGIN "(?:");
    for (size_t i = 0; i < count; i++)
        if (patterns[i])
            buf_printf(text, "(?:%s)(*:%c)|", patterns[i], (int)('A' + i));
    buf_add_char(text, ')');
    return compile(arena, buf_cstr(text));
}

/* The index of the first pattern of the choice that matches, or else `none`. Takes the margin off the line. */
static size_t first_match(struct log_signs *signs, const pcre2_code *choice, struct str *line, size_t none)
{
    *line = str_head(*line, EXAMINED_BYTES);
    if (!matches(signs, choice, *line))
        return none;
    *line = str_skip(*line, pcre2_get_ovector_pointer(signs->found)[0]);
    PCRE2_SPTR mark = pcre2_get_mark(signs->found);
    return mark ? (size_t)(mark[0] - 'A') : none;
}

struct log_signs *log_signs_new(struct arena *arena)
{
    struct log_signs *signs = ARENA_NEW(arena, struct log_signs);
    const char *starts[COUNT_OF(table)] = {0};
    for (size_t row = 0; row < COUNT_OF(table); row++) {
        if (table[row].words) {
            add_words(signs, row);
            signs->rows[row] = compile(arena, table[row].pattern);
        } else {
            starts[row] = table[row].pattern;
        }
    }
    signs->starts = compile_choice(arena, starts, COUNT_OF(starts));
    signs->contexts = compile_choice(arena, contexts, COUNT_OF(contexts));
    signs->excuses = compile(arena, excuses);
    signs->found = must(pcre2_match_data_create(1, NULL));
    arena_on_free(arena, free_match_data, signs->found);
    return signs;
}

static const struct log_sign *sign_in(size_t row)
{
    return row < COUNT_OF(table) && table[row].sign.role != LOG_HARMLESS ? &table[row].sign : NULL;
}

const struct log_sign *log_sign_of(struct log_signs *signs, struct str line)
{
    if (str_ends(line, " ... ok")) /* most of a long run of Rust's or Python's tests, and so worth a shortcut */
        return NULL;
    size_t row = first_match(signs, signs->starts, &line, COUNT_OF(table));
    if (row < COUNT_OF(table) && (table[row].sign.role == LOG_HARMLESS || table[row].sign.role >= LOG_ANNOTATION))
        return sign_in(row); /* no word overrules these */
    uint32_t rows_above = rows_with_words_of(signs, line) & (uint32_t)((UINT64_C(1) << row) - 1);
    if (rows_above && matches(signs, signs->excuses, line))
        return NULL;
    for (; rows_above; rows_above &= rows_above - 1) {
        size_t above = (size_t)__builtin_ctz(rows_above);
        if (matches(signs, signs->rows[above], line))
            return sign_in(above);
    }
    return sign_in(row);
}

size_t log_sign_index(const struct log_sign *sign)
{
    return (size_t)((const struct row *)sign - table);
}

enum log_context log_context_of(struct log_signs *signs, struct str line)
{
    return (enum log_context)first_match(signs, signs->contexts, &line, LOG_ORDINARY);
}
