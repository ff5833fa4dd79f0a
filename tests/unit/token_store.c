#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "auth/oauth/grants.h"
#include "auth/tokens.h"
#include "auth/ttl_map.h"
#include "base/loop.h"

struct fixture {
    struct arena arena;
    char folder[32];
    struct store *store;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = NEW(struct fixture);
    *fixture = (struct fixture){.folder = "/tmp/token-store-XXXXXX"};
    const char *error;
    fixture->store = store_open(&fixture->arena, mkdtemp(fixture->folder), true, &error);
    return fixture->store == NULL;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    store_close(fixture->store);
    loop_run();
    int status = unlink(arena_printf(&fixture->arena, "%s/tokens.db", fixture->folder)) || rmdir(fixture->folder);
    arena_free(&fixture->arena);
    free(fixture);
    return status;
}

static void on_done(void *result, int64_t value)
{
    *(int64_t *)result = value;
}

static int64_t commit(struct fixture *fixture, struct transaction *transaction)
{
    int64_t result = INT64_MIN;
    transaction_commit(transaction, &fixture->arena, on_done, &result);
    loop_run();
    return result;
}

static int64_t change(struct fixture *fixture, const char *sql, const struct sql_value *values)
{
    struct transaction *transaction = transaction_begin(fixture->store);
    transaction_add(transaction, sql, values);
    return commit(fixture, transaction);
}

static struct transaction *add_token(struct fixture *fixture)
{
    struct transaction *transaction = transaction_begin(fixture->store);
    tokens_add(transaction, &fixture->arena, &(struct token_spec){"laptop", TIER_READ, .days = 1}, "secret");
    return transaction;
}

static void a_token_stops_at_its_expiry(void **state)
{
    struct fixture *fixture = *state;
    commit(fixture, add_token(fixture));
    assert_int_equal(json_count(tokens_find_secret(fixture->store, &fixture->arena, STR("secret"))), 1);
    change(fixture, "UPDATE tokens SET expires = expires - 86400", NULL);
    const struct json *rows = tokens_find_secret(fixture->store, &fixture->arena, STR("secret"));
    assert_true(rows && rows->count == 0);
}

static void a_transaction_that_fails_changes_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct transaction *transaction = add_token(fixture);
    transaction_add(transaction, "UPDATE tokens SET name = NULL", NULL);
    assert_true(commit(fixture, transaction) == STORE_FAILED);
    assert_true(commit(fixture, add_token(fixture)) > 0);
}

static void a_change_is_made_though_its_waiter_has_gone(void **state)
{
    struct fixture *fixture = *state;
    struct arena waiter = {0};
    int64_t result = 0;
    transaction_commit(add_token(fixture), &waiter, on_done, &result);
    arena_free(&waiter);
    loop_run();
    assert_int_equal(result, 0);
    assert_int_equal(json_count(tokens_list(fixture->store, &fixture->arena)), 1);
}

static void the_loop_cannot_write(void **state)
{
    struct fixture *fixture = *state;
    assert_null(store_query(fixture->store, &fixture->arena, "DELETE FROM tokens", NULL));
}

static void forge_tokens_go_with_the_last_grant(void **state)
{
    struct fixture *fixture = *state;
    change(fixture, "INSERT INTO accounts VALUES (1, 'forge', 1, 1, 'alice', 'sealed', 0)", NULL);
    for (int i = 0; i < 3; i++)
        change(
            fixture,
            "INSERT INTO grants (account, kind, scope, resource, created, expires) VALUES (1, 'app', 'read', '', 0, ?)",
            SQL_VALUES(SQL_INT(i < 2 ? INT64_MAX : 0)));
    for (int64_t id = 1; id <= 2; id++) {
        struct transaction *transaction = transaction_begin(fixture->store);
        grants_revoke(transaction, id);
        commit(fixture, transaction);
        assert_int_equal(json_count(store_query(fixture->store, &fixture->arena, "SELECT id FROM accounts", NULL)),
                         2 - id);
    }
}

static void a_store_of_an_unknown_version_is_refused(void **state)
{
    struct fixture *fixture = *state;
    const char *error;
    change(fixture, "PRAGMA user_version = 1000", NULL);
    assert_null(store_open(&fixture->arena, fixture->folder, false, &error));
    assert_true(str_contains(str_of(error), "newer version"));
    change(fixture, "PRAGMA user_version = 1", NULL);
    assert_null(store_open(&fixture->arena, fixture->folder, false, &error));
    assert_true(str_contains(str_of(error), "before the first release"));
}

static void a_rate_limit_starts_anew_when_its_window_ends(void **state)
{
    (void)state;
    struct ttl_map map = {0};
    struct rate rate = {2, 60};
    assert_int_equal(rate_limit_spend(&map, STR("a"), 2, rate), 0);
    assert_int_equal(rate_limit_spend(&map, STR("a"), 1, rate), 60);
    assert_int_equal(rate_limit_spend(&map, STR("b"), 1, rate), 0);
    ttl_map_find(&map, STR("a"))->expires = loop_now();
    assert_int_equal(rate_limit_spend(&map, STR("a"), 2, rate), 0);
    assert_int_equal(rate_limit_spend(&map, STR("b"), 2, rate), 60);
    ttl_map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_token_stops_at_its_expiry, set_up, tear_down),
        cmocka_unit_test_setup_teardown(forge_tokens_go_with_the_last_grant, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_transaction_that_fails_changes_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_change_is_made_though_its_waiter_has_gone, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_loop_cannot_write, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_store_of_an_unknown_version_is_refused, set_up, tear_down),
        cmocka_unit_test(a_rate_limit_starts_anew_when_its_window_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
