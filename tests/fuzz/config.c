/* The input as the configuration file, and as tea's: what is accepted is safe to put in a request's head. */
#include <stdlib.h>

#include "config/daemon.h"
#include "config/saved_logins.h"
#include "config/sources.h"
#include "support/fuzz.h"

static void check_connection(const struct connection *connection)
{
    REQUIRE(connection->name && connection->timeout_seconds > 0 && !connection->base.userinfo);
    const char *const sent[] = {connection->token, connection->elevated_token, connection->base.authority,
                                connection->base.target};
    for (size_t i = 0; i < COUNT_OF(sent); i++)
        REQUIRE(!str_has_control(str_of(sent[i])) && !str_contains(str_of(sent[i]), " "));
    for (struct str lines = str_of(connection->headers); lines.len > 0;) {
        struct str line = str_cut(&lines, '\n');
        REQUIRE(str_take_suffix(&line, "\r") && !str_contains(line, "\r") && str_contains(line, ":"));
    }
}

void fuzz_one(struct arena *arena, struct str input)
{
    (void)arena;
    fuzz_set_file(input);
    struct config *config = NEW(struct config);
    config->path = FUZZ_PATH;
    bool accepted = config_read_file(config);
    REQUIRE(accepted == !config->error);
    for (const struct connection *each = config->connections; each && accepted; each = each->next)
        check_connection(each);
    if (accepted)
        REQUIRE(daemon_configure(config, &(struct daemon_flags){0}) == !config->error);
    const struct login_files files = {{FUZZ_PATH, FUZZ_PATH, FUZZ_PATH}};
    for (const struct saved_login *login = saved_logins_read(config, &files); login; login = login->next)
        check_connection(login->connection);
    config_free(config);
}
