/* Addresses are only read here: nothing listens. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "config/daemon.h"

/* "host port", or the error. */
static void expect(struct daemon_flags flags, const char *part)
{
    struct config *config = NEW(struct config);
    const char *got = daemon_configure(config, &flags)
                          ? arena_printf(&config->arena, "%s %u", config->daemon->host, config->daemon->port)
                          : config->error;
    if (!str_contains(str_of(got), part))
        fail_msg("\"%s\" lacks \"%s\"", got, part);
    config_free(config);
}

static void the_flag_beats_the_environment(void **state)
{
    (void)state;
    expect((struct daemon_flags){0}, "127.0.0.1 9473");
    setenv("LISTEN_ADDRESS", "::1", true);
    setenv("PORT", "81", true);
    expect((struct daemon_flags){0}, "::1 81");
    expect((struct daemon_flags){":82"}, "::1 82");
    expect((struct daemon_flags){"localhost:83"}, "127.0.0.1 83");
    expect((struct daemon_flags){"[::]:84"}, ":: 84");
    expect((struct daemon_flags){"::1"}, "HOST:PORT");
    expect((struct daemon_flags){"localhost:65536"}, "HOST:PORT");
    expect((struct daemon_flags){"example.test:80"}, "needs an IP address");
    clearenv();
}

static void no_auth_needs_loopback(void **state)
{
    (void)state;
    expect((struct daemon_flags){"[::1]:80", .no_auth = true}, "::1 80");
    expect((struct daemon_flags){"0.0.0.0:80", .no_auth = true}, "only on a loopback address");
    expect((struct daemon_flags){"[::]:80", .no_auth = true}, "only on a loopback address");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_flag_beats_the_environment),
        cmocka_unit_test(no_auth_needs_loopback),
    };
    clearenv();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
