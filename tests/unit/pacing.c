#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/timestamp.h"
#include "engine/etag_cache.h"
#include "ops/pacing.h"

enum { WALL = 1800000000 };

static struct arena arena;

/* `states` are words joined by commas, one for each check; they were set `age` seconds ago. */
static struct verdict checks(const char *states, int64_t age)
{
    struct evidence evidence = {0};
    for (const char *const *word = arena_words(&arena, str_of(states)); *word; word++) {
        struct check check = check_from_row(NULL);
        check.name = arena_printf(&arena, "%zu", evidence.checks.count);
        check.completed_at = timestamp_format(&arena, WALL - age);
        check.state = state_named(*word);
        checks_add(&arena, &evidence.checks, check);
    }
    return verdict_on(&arena, &evidence);
}

static const char *conclusion_at(struct debounce *debounce, const char *sha, const char *states, uint64_t seconds)
{
    struct verdict verdict = checks(states, 0);
    debounce_observe(debounce, sha, &verdict, seconds * SECOND_MS, WALL);
    return verdict_conclusion(&verdict);
}

static void only_known_words_pass(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "no_checks"},
        {"success,skipped", "success"},
        {"success,cancelled", "cancelled"},
        {"cancelled,queued", "pending"},
        {"in_progress,error", "failure"},
        {"success,warning", "failure"},
        {"success,nonsense", "failure"},
        {"success,stale", "pending"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct verdict verdict = checks(cases[i][0], 0);
        assert_string_equal(verdict_conclusion(&verdict), cases[i][1]);
    }
}

static void a_new_check_or_commit_restarts_settling(void **state)
{
    (void)state;
    struct debounce debounce = {0};
    assert_string_equal(conclusion_at(&debounce, "a", "success", 100), "pending");
    assert_string_equal(conclusion_at(&debounce, "a", "success,success", 104), "pending");
    assert_string_equal(conclusion_at(&debounce, "a", "success,success", 108), "pending");
    assert_string_equal(conclusion_at(&debounce, "a", "success,success", 109), "success");
    assert_string_equal(conclusion_at(&debounce, "b", "success,success", 110), "pending");
    assert_string_equal(conclusion_at(&debounce, "b", "success,failure", 111), "failure");
}

static void old_checks_need_no_settling_unless_seen_to_change(void **state)
{
    (void)state;
    struct debounce debounce = {0};
    struct verdict verdict = checks("success", 3600);
    assert_int_equal(debounce_observe(&debounce, "a", &verdict, 1000, WALL), 0);
    assert_true(verdict_is_final(&verdict));
    verdict = checks("success,success", 3600);
    assert_int_equal(debounce_observe(&debounce, "a", &verdict, 2000, WALL), DEBOUNCE_MS);
}

static void each_commit_gets_a_grace_period_for_its_checks(void **state)
{
    (void)state;
    struct debounce debounce = {0};
    struct verdict none = checks("", 0);
    assert_int_equal(debounce_observe(&debounce, "a", &none, 1000, WALL), 20000);
    assert_int_equal(debounce_observe(&debounce, "a", &none, 20000, WALL), 1000);
    assert_int_equal(debounce_observe(&debounce, "a", &none, 21000, WALL), 0);
    assert_int_equal(debounce_observe(&debounce, "b", &none, 22000, WALL), 20000);
    assert_int_equal(wait_interval(&debounce, 22000), 500);
    assert_int_equal(wait_interval(&debounce, 500000), 10000);
}

static void a_quiet_watch_backs_off(void **state)
{
    (void)state;
    assert_int_equal(watch_interval(0, true, false), 10000);
    assert_int_equal(watch_interval(0, false, true), 10000);
    assert_int_equal(watch_interval(1, true, false), 15000);
    assert_int_equal(watch_interval(UINT32_MAX, true, false), 120000);
    assert_int_equal(watch_interval(UINT32_MAX, false, false), 300000);
    assert_int_equal(watch_interval(UINT32_MAX, false, true), 30000);
}

static void many_pull_requests_share_the_bucket_fairly(void **state)
{
    (void)state;
    enum { PULLS = 100, SECONDS = 3600 };
    struct token_bucket bucket = {0};
    uint64_t ready[PULLS];
    unsigned polls[PULLS] = {0}, requests = 0;
    for (size_t i = 0; i < PULLS; i++)
        ready[i] = token_bucket_take(&bucket, 0, 2);
    assert_int_equal(ready[TOKEN_BUCKET_BURST / 2 - 1], 0);
    assert_int_equal(ready[TOKEN_BUCKET_BURST / 2], 2000);
    for (uint64_t now = 0; now <= SECONDS * SECOND_MS; now += SECOND_MS) {
        for (size_t i = 0; i < PULLS; i++) {
            if (ready[i] <= now) {
                polls[i]++;
                requests += 2;
                ready[i] = token_bucket_take(&bucket, now, 2);
            }
        }
    }
    assert_int_equal(requests, SECONDS + TOKEN_BUCKET_BURST);
    for (size_t i = 0; i < PULLS; i++)
        assert_true(polls[i] == 18 || polls[i] == 19);
}

static void a_hold_outranks_a_full_bucket(void **state)
{
    (void)state;
    struct token_bucket bucket = {0};
    token_bucket_hold(&bucket, 90000);
    token_bucket_hold(&bucket, 5000);
    assert_int_equal(token_bucket_take(&bucket, 1000, 1), 90000);
    assert_int_equal(token_bucket_take(&bucket, 95000, 1), 95000);
}

static int64_t pause_for(const char *lines)
{
    struct buf *text = arena_buf(&arena);
    buf_add_cstr(text, lines);
    return rate_limit_pause(&(struct http_headers){*text}, WALL);
}

static void rate_limit_headers_are_heeded(void **state)
{
    (void)state;
    assert_int_equal(pause_for("Date:x\n"), 0);
    assert_int_equal(pause_for("Retry-After:7\n"), 7);
    assert_int_equal(pause_for("X-RateLimit-Remaining:4000\nX-RateLimit-Reset:1800000900\n"), 0);
    assert_int_equal(pause_for("X-RateLimit-Remaining:0\nX-RateLimit-Reset:1800000900\n"), 900);
    assert_int_equal(pause_for("RateLimit-Remaining:2\nRateLimit-Reset:1799999999\n"), 0);
    assert_int_equal(pause_for("RateLimit:\"baseline\";r=1990;t=600\n"), 0);
    assert_int_equal(pause_for("RateLimit:\"baseline\";r=1;t=999999\n"), 3600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_known_words_pass),
        cmocka_unit_test(a_new_check_or_commit_restarts_settling),
        cmocka_unit_test(old_checks_need_no_settling_unless_seen_to_change),
        cmocka_unit_test(each_commit_gets_a_grace_period_for_its_checks),
        cmocka_unit_test(a_quiet_watch_backs_off),
        cmocka_unit_test(many_pull_requests_share_the_bucket_fairly),
        cmocka_unit_test(a_hold_outranks_a_full_bucket),
        cmocka_unit_test(rate_limit_headers_are_heeded),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
