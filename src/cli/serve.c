/* The daemon: its transports, and the signals that reload and stop it. */
#include <uv.h>

#include "base/log.h"
#include "base/loop.h"
#include "cli/cli.h"
#include "config/daemon.h"
#include "transport/http.h"
#include "transport/stdio.h"

static const int handled_signals[] = {SIGHUP, SIGTERM, SIGINT};

struct daemon {
    const struct command_line *command_line;
    struct mcp_server *server;
    struct http_transport *http;
    struct stdio_transport *stdio; /* NULL when there is none, or no longer */
    bool stopping, http_closed;
    struct timer drain_deadline;
    uv_signal_t signals[COUNT_OF(handled_signals)];
};

/* NULL after logging what is wrong. */
static struct engine *load_engine(const struct command_line *command_line)
{
    struct daemon_flags flags = {cli_option(command_line, "listen"), cli_option(command_line, "auth"),
                                 cli_option(command_line, "workspace"), cli_option(command_line, "no-auth") != NULL};
    struct engine *engine = cli_engine(command_line);
    if (!engine || daemon_configure(engine->config, &flags))
        return engine;
    log_error("%s", engine->config->error);
    engine_release(engine);
    return NULL;
}

/* A token file that is missing for the moment must not take away a connection that works. */
static bool breaks_connection(const struct config *old, const struct config *new)
{
    for (const struct connection *connection = new->connections; connection; connection = connection->next) {
        const struct connection *before = config_connection(old, connection->name);
        if (connection->problem && before && !before->problem)
            return true;
    }
    return false;
}

static void reload(struct daemon *daemon)
{
    struct engine *engine = load_engine(daemon->command_line);
    if (engine && !breaks_connection(daemon->server->engine->config, engine->config) &&
        http_transport_configure(daemon->http, engine)) {
        mcp_server_set_engine(daemon->server, engine);
        log_info("reloaded the configuration");
        return;
    }
    if (engine)
        engine_release(engine);
    log_error("the reload failed; the previous configuration stays in force");
}

static void stop_transports(struct daemon *daemon, bool abort)
{
    if (!daemon->http_closed)
        http_transport_drain(daemon->http, abort);
    if (daemon->stdio)
        (abort ? stdio_abort : stdio_drain)(daemon->stdio);
}

static void give_up_waiting(void *daemon)
{
    log_warn("cancelling the calls that are still in flight");
    stop_transports(daemon, true);
}

static void stop(struct daemon *daemon)
{
    int64_t seconds = daemon->server->engine->config->daemon->limits.drain_seconds;
    log_info("stopping once the calls in flight have ended");
    daemon->stopping = true;
    timer_start(&daemon->drain_deadline, (uint64_t)seconds * 1000, give_up_waiting, daemon);
    stop_transports(daemon, false);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct daemon *daemon = handle->data;
    if (!daemon->stopping)
        (number == SIGHUP ? reload : stop)(daemon);
    else if (number != SIGHUP)
        give_up_waiting(daemon);
}

static void finish_if_closed(struct daemon *daemon)
{
    if (daemon->stdio || !daemon->http_closed)
        return;
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++)
        uv_close((uv_handle_t *)&daemon->signals[i], NULL);
    timer_free(&daemon->drain_deadline);
    mcp_server_free(daemon->server);
    if (daemon->http)
        http_transport_free(daemon->http);
}

static void on_http_closed(void *context)
{
    struct daemon *daemon = context;
    daemon->http_closed = true;
    finish_if_closed(daemon);
}

/* The client that started the process expects it to end with its input. */
static void on_stdio_closed(void *context)
{
    struct daemon *daemon = context;
    daemon->stdio = NULL;
    if (!daemon->stopping)
        stop(daemon);
    finish_if_closed(daemon);
}

static enum exit_code run(struct command_line *command_line)
{
    if (command_line->operand_count > 0)
        return cli_usage_error("serve takes only options; give the address as --listen HOST:PORT.");
    struct engine *engine = load_engine(command_line);
    if (!engine)
        return EXIT_USAGE;
    struct daemon daemon = {command_line, mcp_server_new(engine)};
    /* Before the address is announced, from when on a signal must not kill the process. */
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++) {
        uv_signal_init(loop_get(), &daemon.signals[i]);
        daemon.signals[i].data = &daemon;
        uv_signal_start(&daemon.signals[i], on_signal, handled_signals[i]);
    }
    bool cannot_listen = false;
    daemon.http = http_transport_start(daemon.server, on_http_closed, &daemon, &cannot_listen);
    if (!daemon.http)
        on_http_closed(&daemon);
    else if (cli_option(command_line, "stdio"))
        daemon.stdio = stdio_start(daemon.server, on_stdio_closed, &daemon);
    /* A service manager retries after a failure, and not after bad usage. A port that is in use may come free. */
    enum exit_code code = daemon.http ? EXIT_OK : cannot_listen ? EXIT_FAILED : EXIT_USAGE;
    loop_run();
    return code;
}

static const struct cli_option options[] = {
    {"listen", "HOST:PORT", "where to listen (127.0.0.1:9473)"},
    {"auth", "MODE", "tokens (the default), or forge-token for each caller's own"},
    {"no-auth", NULL, "let everybody in; on loopback only"},
    {"stdio", NULL, "serve standard input and output too"},
    {0},
};

const struct command command_serve = {"serve", "", "run the HTTP daemon", options, run};
