#include "transport/stdio.h"

#include <uv.h>

#include "base/loop.h"
#include "cli/cli.h"

/* How long a write may take to finish after a signal. */
enum { STOP_PATIENCE_MS = 10000 };

static const int handled_signals[] = {SIGTERM, SIGINT};

struct session {
    struct mcp_server *server;
    struct stdio_transport *transport;
    uv_signal_t signals[COUNT_OF(handled_signals)];
    struct timer deadline;
};

static void give_up_waiting(void *session)
{
    stdio_abort(((struct session *)session)->transport);
}

/* A write that is under way ends with a reply that says what it did. A second signal does not wait for that. */
static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct session *session = handle->data;
    if (session->server->engine->runtime->stopping) {
        give_up_waiting(session);
        return;
    }
    timer_start(&session->deadline, STOP_PATIENCE_MS, give_up_waiting, session);
    stdio_drain(session->transport);
    mcp_server_stop(session->server);
}

static void on_closed(void *context)
{
    struct session *session = context;
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++)
        uv_close((uv_handle_t *)&session->signals[i], NULL);
    timer_free(&session->deadline);
    mcp_server_free(session->server);
}

static enum exit_code run(struct command_line *command_line)
{
    struct engine *engine = cli_engine(command_line);
    if (!engine)
        return EXIT_USAGE;
    struct session session = {mcp_server_new(engine)};
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++) {
        uv_signal_init(loop_get(), &session.signals[i]);
        session.signals[i].data = &session;
        uv_signal_start(&session.signals[i], on_signal, handled_signals[i]);
    }
    session.transport = stdio_start(session.server, on_closed, &session);
    loop_run();
    return EXIT_OK;
}

const struct command command_stdio = {NULL, "", "serve MCP on standard input and output", NULL, run};
