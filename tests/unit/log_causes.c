/* The rules by which the cause of a failure is found, each on a small log. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "text/log_causes.h"

#define SCRIPT(command) "##[group]Run " command "\n" command "\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n"
#define ACTION(name) "##[group]Run " name "\nwith:\n  level: high\n##[endgroup]\n"
#define FAILED "##[error]Process completed with exit code 1.\n"

static struct arena arena;
static struct log_signs *signs;

static int set_up(void **state)
{
    (void)state;
    signs = log_signs_new(&arena);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

/* Lines that each have a new word between these two texts. */
static const char *repeat(int count, const char *before, const char *after)
{
    static int serial;
    struct buf *out = arena_buf(&arena);
    for (int i = 0; i < count; i++, serial++)
        buf_printf(out, "%sz%c%c%c%s\n", before, 'a' + serial % 26, 'a' + serial / 26 % 26, 'a' + serial / 676 % 26,
                   after);
    return buf_cstr(out);
}

static const char *chatter(int count)
{
    return repeat(count, "the part called ", " is now in its place");
}

static struct log_causes *read_job(const char *name, const char *const *parts)
{
    struct log_causes *causes = log_causes_new(&arena, signs, str_of(name));
    struct log_reader reader = {log_causes_add, causes};
    for (; *parts; parts++)
        log_reader_feed(&reader, str_of(*parts));
    log_reader_finish(&reader);
    log_reader_free(&reader);
    return causes;
}

static const char *explain(size_t budget, const char *const *parts)
{
    struct log_causes *causes = read_job("", parts);
    struct buf *out = arena_buf(&arena);
    log_causes_finish(causes);
    log_causes_write(causes, budget, out);
    assert_true(out->len <= budget);
    return buf_cstr(out);
}

#define EXPLAIN(budget, ...) explain(budget, WORDS(__VA_ARGS__))

static int count_of(const char *excerpt, const char *text)
{
    int count = 0;
    for (; (excerpt = strstr(excerpt, text)); excerpt++)
        count++;
    return count;
}

#define assert_shows(excerpt, text) assert_int_not_equal(count_of(excerpt, text), 0)
#define assert_omits(excerpt, text) assert_int_equal(count_of(excerpt, text), 0)

static void each_kind_of_line_has_its_role(void **state)
{
    (void)state;
    static const struct {
        enum log_role role;
        const char *line;
    } cases[] = {
        {LOG_HARMLESS, "all is well"},
        {LOG_HARMLESS, "ok 3 - a fatal error is reported"},
        {LOG_HARMLESS, "test parser::error: bad input ... ok"},
        {LOG_HARMLESS, "a.c:3:1: warning: unknown pragma"},
        {LOG_HARMLESS, "  12 | fail(\"error: no\");"},
        {LOG_HARMLESS, "+ test -f missing"},
        {LOG_HARMLESS, "Found 0 errors"},
        {LOG_HARMLESS, "token: ***"},
        {LOG_HINT, "the lock could not be taken"},
        {LOG_SUMMARY, "make[1]: *** [all] Error 2"},
        {LOG_SUMMARY, "Tests: 2 failed, 9 passed"},
        {LOG_MESSAGE, "Traceback (most recent call last):"},
        {LOG_MESSAGE, "stack backtrace:"},
        {LOG_MESSAGE, "java.io.IOException: closed"},
        {LOG_MESSAGE, "git: fatal: no upstream"},
        {LOG_MESSAGE, "#7 ERROR: process did not complete"},
        {LOG_MESSAGE, "sh: 1: cmake: not found"},
        {LOG_MESSAGE, "lib/a.b.py:3:1: F401 unused import"},
        {LOG_FAILURE, "a.ts(3,5): error TS2322: no"},
        {LOG_FAILURE, "#7 1.25 a.c:1:2: error: no"},
        {LOG_FAILURE, "@acme/web:test:  FAIL  sum.test.js"},
        {LOG_FAILURE, "[12:00:01] not ok 4 - sums"},
        {LOG_FAILURE, "##[group]❌ sums"},
        {LOG_FAILURE, "• [FAILED] sums"},
        {LOG_FAILURE, "⎯⎯⎯ Failed Tests 1 ⎯⎯⎯"},
        {LOG_FAILURE, "    --- FAIL: TestSum (0.1s)"},
        {LOG_FAILURE, "SumTest > adds() FAILED"},
        {LOG_FAILURE, "panic: nil map"},
        {LOG_FAILURE, "main.o: undefined reference to `sum'"},
        {LOG_FAILURE, "write: No space left on device"},
        {LOG_FAILURE, "E   assert 1 == 2"},
        {LOG_FAILURE, "AssertionError: 1 != 2"},
        {LOG_ANNOTATION, "::error file=a.c::no"},
        {LOG_STEP_START, "⭐ Run Main Test"},
        {LOG_STEP_FAILED, "##[error]The action 'Test' has timed out after 5 minutes."},
        {LOG_STEP_FAILED, "⚙️ [runner]: context deadline exceeded"},
        {LOG_STEP_EXCUSED,
         "⚙️ [runner]: Failed to execute step (but continue-on-error is true): exitcode '1': failure"},
        {LOG_JOB_END, "⭐ Run Post actions/checkout@v4"},
        {LOG_JOB_END, "Print service container logs: db"},
        {LOG_JOB_END, "Running after_script"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct log_sign *sign = log_sign_of(signs, str_of(cases[i].line));
        if ((sign ? sign->role : LOG_HARMLESS) != cases[i].role)
            fail_msg("wrong role for: %s", cases[i].line);
    }
}

static void a_short_log_is_shown_whole_and_a_small_budget_goes_to_the_cause(void **state)
{
    (void)state;
    const char *log = "cp: a: Permission denied\nok 1 - error: a fatal error\n"
                      "a.c:1:2: \033[31merror\033[m: no\n  1 | int\n✔ panicked at the error\n";
    assert_string_equal(EXPLAIN(4000, log),
                        "1:cp: a: Permission denied\n2-ok 1 - error: a fatal error\n3:a.c:1:2: error: no\n4-  1 | int\n"
                        "5-✔ panicked at the error\n");
    assert_string_equal(EXPLAIN(30, log), "3:a.c:1:2: error: no\n");
    assert_string_equal(EXPLAIN(4000, ""), "");
}

static void a_weak_sign_is_not_a_clear_one_and_the_end_is_shown(void **state)
{
    (void)state;
    const char *const *log = WORDS("an unknown option\n", chatter(500), "the last words\n");
    assert_false(log_causes_finish(read_job("", log)));
    assert_shows(explain(500, log), "the last words");
    assert_true(log_causes_finish(read_job("", WORDS("panic: no\n"))));
}

static void what_an_unknown_tool_said_is_found_by_the_runners_report(void **state)
{
    (void)state;
    for (const char *const *report =
             WORDS("  ❌  Failure - Main Test\nexitcode '1': failure\n", "⚙️ [runner]: exitcode '1': failure\n",
                   FAILED, "The command \"make\" exited with 2.\n", "Uploading artifacts for failed job\n");
         *report; report++)
        assert_shows(EXPLAIN(300, chatter(900), "the gears jammed\n", *report, chatter(900)), "the gears jammed");
}

static void the_budget_is_filled_from_before_the_failure_and_never_from_the_cleaning_up(void **state)
{
    (void)state;
    const char *after = ACTION("acme/upload@v1") "upload of an unknown size\nPost job cleanup.\n"
                                                 "fatal: no cache\n##[error]The cache was not saved\n";
    const char *shown = EXPLAIN(4000, chatter(200), "panic: no\n" FAILED, after);
    assert_true(strlen(shown) > 3900 && str_ends(str_of(shown), FAILED));
    assert_string_equal(EXPLAIN(4000, "panic: no\n" FAILED, after), "1:panic: no\n2:" FAILED);
    assert_string_equal(EXPLAIN(4000, "no\nRunning after_script\n$ rm x\nrm: x: No such file or directory\n"
                                      "ERROR: Job failed: exit code 1\n"),
                        "1-no\n--\n5:ERROR: Job failed: exit code 1\n");
}

static void the_cleaning_up_is_quoted_if_nothing_else_failed(void **state)
{
    (void)state;
    assert_shows(EXPLAIN(4000, "done\nPost job cleanup.\npanic: nil map\n"), "panic: nil map");
    assert_shows(EXPLAIN(4000, "Post job cleanup.\nthe last words\n"), "the last words");
}

static void an_error_that_a_later_step_prints_gets_spare_bytes(void **state)
{
    (void)state;
    assert_shows(EXPLAIN(4000, "no\n" FAILED SCRIPT("cat server.log") "panic: nil map\n"), "panic: nil map");
}

static void the_failed_step_outweighs_those_that_passed(void **state)
{
    (void)state;
    const char *shown = EXPLAIN(300, SCRIPT("probe") "a.c:1: error: no\n##[error]only a probe\n" SCRIPT("check"),
                                chatter(20), "the gears jammed\n" FAILED);
    assert_shows(shown, "the gears jammed");
    assert_omits(shown, "a.c:1");
    assert_omits(shown, "only a probe");
}

static void the_failed_step_is_quoted_before_those_that_led_to_it(void **state)
{
    (void)state;
    assert_string_equal(EXPLAIN(4000, "ready\n$ make\nno\n" FAILED), "2:$ make\n3-no\n4:" FAILED "--\n1-ready\n");
}

static void the_gaps_between_reordered_lines_fit_in_the_budget(void **state)
{
    (void)state;
    struct buf *log = arena_buf(&arena);
    buf_add_cstr(log, "ready\n$ make\nwaiting");
    for (int i = 0; i < 40; i++)
        buf_add_char(log, '\n');
    for (size_t budget = 16; budget < 120; budget++)
        assert_true(strlen(EXPLAIN(budget, buf_cstr(log), "panic: no\n" FAILED)) <= budget);
}

static void the_first_failed_step_comes_first(void **state)
{
    (void)state;
    assert_string_equal(EXPLAIN(15, "panic: one\n" FAILED SCRIPT("again") "panic: two\n" FAILED), "1:panic: one\n");
}

static void a_step_that_may_fail_is_not_the_failed_one(void **state)
{
    (void)state;
    assert_string_equal(EXPLAIN(15, "panic: one\nFailed but continue next step\n  ❌  Failure - Main Try\n"
                                    "⭐ Run Main Test\npanic: two\n  ❌  Failure - Main Test\n"),
                        "5:panic: two\n");
}

static void an_action_that_leaves_only_an_annotation_has_failed(void **state)
{
    (void)state;
    const char *shown = EXPLAIN(300, ACTION("acme/lint@v1") "the gears jammed\n", chatter(2), "##[error]It broke\n",
                                SCRIPT("report"), chatter(600), "the last words\nPost job cleanup.\n");
    assert_shows(shown, "the gears jammed");
    assert_omits(shown, "the last words");
}

static void a_silent_step_is_explained_by_the_one_before(void **state)
{
    (void)state;
    assert_shows(EXPLAIN(300, chatter(50), "the gears jammed\n" SCRIPT("test -f done") FAILED), "the gears jammed");
}

static void a_steps_script_is_not_its_output_and_its_command_is_shown(void **state)
{
    (void)state;
    const char *shown =
        EXPLAIN(1500, "##[group]Run ./check\npanic: quoted\nshell: sh\n##[endgroup]\n", chatter(9000), FAILED);
    assert_shows(shown, "1:##[group]Run ./check\n");
    assert_omits(shown, "panic");
}

static void a_prompt_starts_a_step_only_where_the_runner_has_no_headings(void **state)
{
    (void)state;
    const char *output = arena_printf(&arena, "panic: no\n$ next\n%s" FAILED, chatter(30));
    assert_shows(EXPLAIN(300, SCRIPT("yarn all"), output), "panic: no");
    assert_omits(EXPLAIN(300, output), "panic: no");
}

static void a_flood_of_errors_does_not_push_out_the_first(void **state)
{
    (void)state;
    assert_true(str_starts(str_of(EXPLAIN(4000, "a.c:1: error: first\n", repeat(5000, "a.c:2: error: about ", ""))),
                           "1:a.c:1: error: first\n"));
}

static void errors_after_a_summary_are_a_new_failure(void **state)
{
    (void)state;
    const char *flood = repeat(200, "a.c:2: error: about ", ""), *next = "b.py:1: error: of another tool\n";
    assert_shows(EXPLAIN(2000, flood, "Found 200 errors\n", next, repeat(200, "b.py:2: error: about ", "")), next);
    assert_omits(EXPLAIN(2000, flood, next, repeat(200, "b.py:2: error: about ", "")), next);
}

static void a_message_that_keeps_coming_back_counts_for_less(void **state)
{
    (void)state;
    struct buf *log = arena_buf(&arena);
    for (int i = 0; i < 100; i++)
        buf_printf(log, "ERROR poll %d was slow\n%s%s", i, chatter(20), i == 60 ? "ERROR the disk is gone\n" : "");
    assert_shows(EXPLAIN(2500, buf_cstr(log), chatter(200)), "the disk is gone");
}

static void what_is_indented_under_a_failure_belongs_to_it(void **state)
{
    (void)state;
    const char *indented = EXPLAIN(1000, "● sums\n", repeat(80, "  detail ", ""), chatter(200));
    const char *level = EXPLAIN(1000, "● sums\n", repeat(80, "detail ", "  "), chatter(200));
    assert_true(count_of(indented, "detail") > count_of(level, "detail"));
}

static void the_first_failure_gets_the_most_context(void **state)
{
    (void)state;
    const char *shown = EXPLAIN(2000, "● sums\n", repeat(99, "early ", " of some length"), "● divides\n",
                                repeat(99, "later ", " of some length"), chatter(200));
    assert_true(2 * count_of(shown, "early") > 3 * count_of(shown, "later"));
}

static void context_ends_at_tests_that_passed(void **state)
{
    (void)state;
    const char *rest = arena_printf(&arena, "far below\n%s", chatter(200));
    assert_omits(EXPLAIN(1000, "not ok 1\n", repeat(40, "ok 2 - ", ""), rest), "far below");
    assert_shows(EXPLAIN(1000, "not ok 1\n", repeat(40, "Downloading ", ""), rest), "far below");
}

static void filler_gives_way_to_what_lies_beyond_it(void **state)
{
    (void)state;
    struct buf *numbered = arena_buf(&arena), *equal = arena_buf(&arena);
    for (int i = 0; i < 30; i++) {
        buf_printf(numbered, "still waiting for the server after %d tries\n", i);
        buf_add_cstr(equal, "still waiting for the server to come up\n");
    }
    for (const char *const *filler =
             WORDS(repeat(60, "Downloading ", " from afar"), repeat(60, "    at ", " (lib/frames.js)"),
                   repeat(60, "ok 1 - ", " does what it should"), buf_cstr(numbered), buf_cstr(equal));
         *filler; filler++)
        assert_shows(EXPLAIN(1000, chatter(50), "the gears jammed\n", *filler, FAILED), "the gears jammed");
}

static void blank_lines_and_rulers_are_left_out_without_a_gap(void **state)
{
    (void)state;
    assert_string_equal(EXPLAIN(4000, "one\n\n  ==============================\n  ^^^\n"), "1-one\n4-  ^^^\n");
}

static void only_the_best_of_many_long_errors_are_quoted_at_length(void **state)
{
    (void)state;
    const char *shown = EXPLAIN(4000, repeat(40, "a.c:1: error: ", arena_printf(&arena, "%300s", "its end")));
    assert_int_equal(count_of(shown, "its end"), 4);
    assert_true(count_of(shown, "…") > 8);
}

static void colour_codes_that_are_spelt_out_are_removed(void **state)
{
    (void)state;
    assert_string_equal(EXPLAIN(4000, "^[[1;31mFAIL^[[0m: sums ^[x]\n"), "1:FAIL: sums ^[x]\n");
}

static void a_cause_just_after_a_huge_line_is_found(void **state)
{
    (void)state;
    const char *huge = arena_printf(&arena, "%*s\n", (int)LOG_MAX_LINE + 9, "x");
    assert_true(str_ends(str_of(EXPLAIN(4000, huge, "a.c:1: error: no\n")), "…\n2:a.c:1: error: no\n"));
}

static struct log_causes *job(const char *name, const char *log)
{
    struct log_causes *causes = read_job(name, WORDS(log));
    log_causes_finish(causes);
    return causes;
}

static void jobs_fail_alike_if_only_numbers_and_matrix_values_differ(void **state)
{
    (void)state;
    struct log_causes *first = job("test (linux)", "--- FAIL: TestSum (0.1s)\n  on linux: got red\n");
    assert_true(log_causes_alike(first, job("test (macos)", "--- FAIL: TestSum (12ms)\n  on macos: got red\n")));
    assert_false(log_causes_alike(first, job("test (macos)", "--- FAIL: TestDiv (0.1s)\n  on macos: got red\n")));
    assert_false(log_causes_alike(first, job("test (macos)", "--- FAIL: TestSum (0.1s)\n  on macos: got blue\n")));
    assert_false(log_causes_alike(job("a", "done\n"), job("b", "done\n")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_line_has_its_role),
        cmocka_unit_test(a_short_log_is_shown_whole_and_a_small_budget_goes_to_the_cause),
        cmocka_unit_test(a_weak_sign_is_not_a_clear_one_and_the_end_is_shown),
        cmocka_unit_test(what_an_unknown_tool_said_is_found_by_the_runners_report),
        cmocka_unit_test(the_budget_is_filled_from_before_the_failure_and_never_from_the_cleaning_up),
        cmocka_unit_test(the_cleaning_up_is_quoted_if_nothing_else_failed),
        cmocka_unit_test(an_error_that_a_later_step_prints_gets_spare_bytes),
        cmocka_unit_test(the_failed_step_outweighs_those_that_passed),
        cmocka_unit_test(the_failed_step_is_quoted_before_those_that_led_to_it),
        cmocka_unit_test(the_gaps_between_reordered_lines_fit_in_the_budget),
        cmocka_unit_test(the_first_failed_step_comes_first),
        cmocka_unit_test(a_step_that_may_fail_is_not_the_failed_one),
        cmocka_unit_test(an_action_that_leaves_only_an_annotation_has_failed),
        cmocka_unit_test(a_silent_step_is_explained_by_the_one_before),
        cmocka_unit_test(a_steps_script_is_not_its_output_and_its_command_is_shown),
        cmocka_unit_test(a_prompt_starts_a_step_only_where_the_runner_has_no_headings),
        cmocka_unit_test(a_flood_of_errors_does_not_push_out_the_first),
        cmocka_unit_test(errors_after_a_summary_are_a_new_failure),
        cmocka_unit_test(a_message_that_keeps_coming_back_counts_for_less),
        cmocka_unit_test(what_is_indented_under_a_failure_belongs_to_it),
        cmocka_unit_test(the_first_failure_gets_the_most_context),
        cmocka_unit_test(context_ends_at_tests_that_passed),
        cmocka_unit_test(filler_gives_way_to_what_lies_beyond_it),
        cmocka_unit_test(blank_lines_and_rulers_are_left_out_without_a_gap),
        cmocka_unit_test(only_the_best_of_many_long_errors_are_quoted_at_length),
        cmocka_unit_test(colour_codes_that_are_spelt_out_are_removed),
        cmocka_unit_test(a_cause_just_after_a_huge_line_is_found),
        cmocka_unit_test(jobs_fail_alike_if_only_numbers_and_matrix_values_differ),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
