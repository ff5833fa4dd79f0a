#include "transport/stdio.h"

#include "base/loop.h"
#include "cli/cli.h"

static void on_closed(void *server)
{
    mcp_server_free(server);
}

static enum exit_code run(struct command_line *command_line)
{
    struct engine *engine = cli_engine(command_line);
    if (!engine)
        return EXIT_USAGE;
    struct mcp_server *server = mcp_server_new(engine);
    stdio_start(server, on_closed, server);
    loop_run();
    return EXIT_OK;
}

const struct command command_stdio = {NULL, "", "serve MCP on standard input and output", NULL, run};
