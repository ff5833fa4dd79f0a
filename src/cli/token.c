#include "cli/cli.h"

static enum exit_code run(struct invocation *invocation)
{
    return cli_usage_error("%s is not built yet.", invocation->command->name);
}

const struct command command_token = {"token", "", "manage the daemon's personal tokens", NULL, run};
