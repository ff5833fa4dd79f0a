#include "workspace/logins.h"

#include <limits.h>

#include "base/file_version.h"
#include "base/log.h"
#include "workspace/cli_token.h"

#define MAX_OUTPUT (16 * KIB)

/* Unlocking a keyring changes no file, so a program without a token is also asked again after a while. */
enum { TIMEOUT_MS = 5000, RETRY_MS = 60000 };

struct login {
    struct login *next;
    struct connection *connection;
    struct process_options command;
    const char *file;
    uint64_t version, retry_at;
    bool checked, repeating;
};

static struct login *login_of(struct logins *logins, struct connection *connection)
{
    struct login *login = logins->known;
    while (login && login->connection != connection)
        login = login->next;
    if (login)
        return login;
    struct config *config = logins->mapping->config;
    logins->known = ARENA_MAKE(&config->arena, struct login, logins->known, connection,
                               cli_token_options(&config->arena, connection), cli_token_file(config, connection));
    return logins->known;
}

static uint64_t login_version(const struct login *login)
{
    char program[PATH_MAX];
    return file_version(login->file) + file_version(process_find(cli_token_program(login->connection), program));
}

/* `problem` is NULL for a program that has a token, or has not said. */
static void end_check(struct logins *logins, const char *problem)
{
    struct login *login = logins->checking;
    struct connection *connection = login->connection;
    bool changed = login->checked && !problem != !connection->problem;
    if (!problem) {
        connection->problem = NULL;
    } else if (!str_is(str_of(problem), connection->problem)) {
        connection->problem = arena_cstr(&logins->mapping->config->arena, str_of(problem));
        log_warn("%s", problem);
    }
    /* The file may have changed meanwhile, but a program that rewrites it on every run must not be run for ever. */
    login->repeating = !login->repeating && login_version(login) != login->version;
    if (!login->repeating)
        login->version = login_version(login);
    login->checked = true;
    login->retry_at = loop_now() + RETRY_MS;
    logins->checking = NULL;
    logins->process = NULL;
    logins_free(logins);
    logins->on_checked(logins->context, changed);
}

static bool on_output(void *context, struct str bytes)
{
    struct logins *logins = context;
    buf_add(&logins->output, str_head(bytes, MAX_OUTPUT - logins->output.len));
    return true;
}

static void on_answered(void *context, int status, struct str errors)
{
    struct logins *logins = context;
    struct arena arena = {0};
    bool has_token = cli_token_result(&arena, logins->checking->connection, status, buf_str(&logins->output)).len > 0;
    end_check(logins, has_token ? NULL : cli_token_problem(&arena, logins->checking->connection, status, errors));
    arena_free(&arena);
}

/* A program that is slow to answer counts as logged in, so that it does not hold up other calls. A call to that forge
 * asks it again, and waits longer. */
static void on_timeout(void *context)
{
    struct logins *logins = context;
    process_cancel(logins->process);
    end_check(logins, NULL);
}

bool logins_refresh(struct logins *logins, const struct checkout *checkout)
{
    static const struct process_handler handler = {on_output, on_answered};
    for (struct connection *host = logins->mapping->hosts; host && !logins->checking; host = host->next) {
        if ((host->kind != FORGE_GITHUB && host->kind != FORGE_GITLAB) || !checkout_first_remote(checkout, host))
            continue;
        struct login *login = login_of(logins, host);
        if (login->checked && login_version(login) == login->version &&
            !(host->problem && loop_now() >= login->retry_at))
            continue;
        login->version = login_version(login);
        logins->checking = login;
        logins->process = process_start(&login->command, &handler, logins);
        timer_start(&logins->timeout, TIMEOUT_MS, on_timeout, logins);
    }
    return !logins->checking;
}

void logins_free(struct logins *logins)
{
    if (logins->process)
        process_cancel(logins->process);
    timer_free(&logins->timeout);
    buf_free(&logins->output);
}
