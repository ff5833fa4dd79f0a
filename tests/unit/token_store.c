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
    int status = unlink(arena_printf(&fixture->arena, "%s/tokens.db", fixture->folder)) || rmdir(fixture->folder);
    arena_free(&fixture->arena);
    free(fixture);
    return status;
}

static void a_token_stops_at_its_expiry(void **state)
{
    struct fixture *fixture = *state;
    struct arena *arena = &fixture->arena;
    tokens_add(fixture->store, arena, &(struct token_spec){"laptop", TIER_READ, .days = 1}, "secret");
    assert_int_equal(json_count(tokens_use(fixture->store, arena, STR("secret"))), 1);
    store_query(fixture->store, arena, "UPDATE tokens SET expires = expires - 86400", NULL);
    const struct json *rows = tokens_use(fixture->store, arena, STR("secret"));
    assert_true(rows && rows->count == 0);
}

static void forge_tokens_go_with_the_last_grant(void **state)
{
    struct fixture *fixture = *state;
    struct arena *arena = &fixture->arena;
    struct auth auth = {.store = fixture->store};
    store_query(auth.store, arena, "INSERT INTO accounts VALUES (1, 'forge', 1, 1, 'alice', 'sealed', 0)", NULL);
    for (int i = 0; i < 3; i++)
        store_query(
            auth.store, arena,
            "INSERT INTO grants (account, kind, scope, resource, created, expires) VALUES (1, 'app', 'read', '', 0, ?)",
            SQL_VALUES(SQL_INT(i < 2 ? INT64_MAX : 0)));
    for (int64_t id = 1; id <= 2; id++) {
        assert_int_equal(json_count(grants_revoke(&auth, arena, 1, id)), 1);
        assert_int_equal(json_count(store_query(auth.store, arena, "SELECT id FROM accounts", NULL)), 2 - id);
    }
}

static void a_store_of_a_newer_version_is_refused(void **state)
{
    struct fixture *fixture = *state;
    const char *error;
    store_query(fixture->store, &fixture->arena, "PRAGMA user_version = 1000", NULL);
    assert_null(store_open(&fixture->arena, fixture->folder, false, &error));
    assert_true(str_contains(str_of(error), "newer version"));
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
        cmocka_unit_test_setup_teardown(a_store_of_a_newer_version_is_refused, set_up, tear_down),
        cmocka_unit_test(a_rate_limit_starts_anew_when_its_window_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
