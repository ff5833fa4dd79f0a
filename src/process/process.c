/*  spawn --+--> running --+--> exited: read what is left in its pipes, and report ---------+--> release
 *          |              +--> cancelled: SIGTERM to its group, and SIGKILL after a grace -+
 *          +--> not started: report in a later callback -----------------------------------+ */
#include "process/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#include "base/array.h"
#include "base/loop.h"
#include "base/secrets.h"
#include "net/stream.h"
#include "platform/platform.h"

#define MAX_ERRORS (16 * KIB)

/* The grace lets a process clean up: git removes its lock files on SIGTERM. LAST_READS is enough to empty any pipe. */
enum { GRACE_MS = 2000, LAST_READS = 64, SIGNAL_STATUS = 128 };

struct process {
    uv_process_t uv;
    struct process_group group;
    const struct process_handler *handler; /* NULL once cancelled */
    void *context;
    struct stream *streams[3];
    int descriptors[3]; /* our ends, which the streams own */
    struct buf errors;
    struct deferred failing;
    struct timer grace;
    bool running, errors_cut;
};

void argv_add(struct buf *list, const char *const *words)
{
    for (; words && *words; words++)
        ARRAY_PUSH(list, const char *, *words);
}

const char *const *argv_of(struct buf *list)
{
    const char *end = NULL;
    memcpy(buf_reserve(list, sizeof end), &end, sizeof end);
    return ARRAY_ITEMS(list, const char *);
}

static bool names_variable(const char *const *entries, struct str name)
{
    for (; entries && *entries; entries++) {
        struct str entry = str_of(*entries);
        if (str_equal(str_cut(&entry, '='), name))
            return true;
    }
    return false;
}

/* The name is looked at as well as the value, which catches tokens that this process never read. */
static bool holds_token(struct str name, struct str value)
{
    static const char *const families[] = {"FORGEJO_", "GITEA_", "MCP_", "GH_", "GITHUB_", "GITLAB_", "OAUTH_"};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (str_starts(name, families[i]) && (str_contains(name, "TOKEN") || str_contains(name, "SECRET")))
            return true;
    return !str_is(name, "PATH") && !str_is(name, "HOME") && secrets_appear_in(value);
}

static void add_environment(struct buf *list, const struct process_options *options)
{
    for (char **entry = environ; *entry; entry++) {
        struct str value = str_of(*entry), name = str_cut(&value, '=');
        if (!names_variable(options->environment, name) &&
            (names_variable(options->own_secrets, name) || !holds_token(name, value)))
            argv_add(list, WORDS(*entry));
    }
    for (const char *const *entry = options->environment; entry && *entry; entry++)
        if (strchr(*entry, '='))
            argv_add(list, WORDS(*entry));
}

static void close_stream(struct process *process, int number)
{
    stream_close(process->streams[number]);
    process->streams[number] = NULL;
}

static void close_streams(struct process *process)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        close_stream(process, number);
}

static void on_closed(uv_handle_t *handle)
{
    struct process *process = CONTAINER_OF(handle, struct process, uv);
    buf_free(&process->errors);
    free(process);
}

static void release(struct process *process)
{
    close_streams(process);
    deferred_cancel(&process->failing);
    timer_free(&process->grace);
    process_group_close(&process->group);
    uv_close((uv_handle_t *)&process->uv, on_closed);
}

static void on_grace_over(void *context)
{
    struct process *process = context;
    timer_free(&process->grace);
    process_group_end(&process->group, true);
    if (!process->running)
        release(process);
}

void process_cancel(struct process *process)
{
    process->handler = NULL;
    if (!process->running) {
        release(process);
        return;
    }
    process_group_end(&process->group, false);
    close_streams(process);
    timer_start(&process->grace, GRACE_MS, on_grace_over, process);
}

static void on_output(void *context, struct str bytes)
{
    struct process *process = context;
    if (!process->handler->on_output(process->context, bytes))
        process_cancel(process);
}

static void on_errors(void *context, struct str bytes)
{
    struct process *process = context;
    buf_add(&process->errors, bytes);
    if (process->errors.len > MAX_ERRORS) {
        buf_drop(&process->errors, process->errors.len - MAX_ERRORS);
        process->errors_cut = true;
    }
}

static void on_input_sent(void *process)
{
    close_stream(process, STDIN_FILENO);
}

/* The exit is what counts: something that a hook left in the background may hold a pipe open for ever. */
static void on_pipe_end(void *process, const struct net_failure *failure)
{
    (void)process;
    (void)failure;
}

static const struct stream_handler stream_handlers[] = {
    {.on_drained = on_input_sent, .on_end = on_pipe_end},
    {.on_data = on_output, .on_end = on_pipe_end},
    {.on_data = on_errors, .on_end = on_pipe_end},
};

static void read_rest(struct process *process, int number)
{
    char space[16 * KIB];
    for (int reads = 0; process->handler && reads < LAST_READS; reads++) {
        ssize_t got = pipe_read_now(process->descriptors[number], space, sizeof space);
        if (got <= 0)
            return;
        stream_handlers[number].on_data(process, (struct str){space, (size_t)got});
    }
}

static void report(struct process *process, int status)
{
    struct buf errors = {0};
    struct str kept = buf_str(&process->errors);
    if (process->errors_cut) {
        /* The first line is incomplete, and might hold the tail of a secret. */
        if (str_contains(str_trim(kept), "\n"))
            str_cut(&kept, '\n');
        buf_add_cstr(&errors, "[earlier output left out]\n");
    }
    buf_add(&errors, str_trim(kept));
    process->handler->on_exit(process->context, status, buf_str(&errors));
    buf_free(&errors);
    release(process);
}

static void on_exited(uv_process_t *uv, int64_t code, int signal_number)
{
    struct process *process = CONTAINER_OF(uv, struct process, uv);
    process->running = false;
    if (!process->handler) {
        if (!process->grace.handle || process_group_is_empty(&process->group))
            release(process);
        return;
    }
    read_rest(process, STDOUT_FILENO);
    read_rest(process, STDERR_FILENO);
    if (process->handler)
        report(process, signal_number ? SIGNAL_STATUS + signal_number : (int)code);
}

static void report_not_started(void *process)
{
    report(process, PROCESS_NOT_STARTED);
}

/* Real pipes, not libuv's socket pairs, on which a script cannot open /dev/stderr. */
static int open_pipe(struct process *process, int number, uv_stdio_container_t *theirs)
{
    uv_file ends[2];
    int ours = number == STDIN_FILENO;
    int status = uv_pipe(ends, ours == 0 ? UV_NONBLOCK_PIPE : 0, ours == 1 ? UV_NONBLOCK_PIPE : 0);
    if (status < 0)
        return status;
    *theirs = (uv_stdio_container_t){UV_INHERIT_FD, {.fd = ends[!ours]}};
    process->descriptors[number] = ends[ours];
    process->streams[number] = stream_open(ends[ours], &stream_handlers[number], process);
    return 0;
}

const char *process_find(const char *name, char path[static PATH_MAX])
{
    const struct program_search *search = &platform_program_search;
    for (struct str folders = str_of(getenv("PATH") ? getenv("PATH") : search->default_path); folders.len > 0;) {
        struct str folder = str_cut(&folders, search->separator);
        if (folder.len > 0 && snprintf(path, PATH_MAX, "%.*s/%s%s", STR_ARG(folder), name, search->suffix) < PATH_MAX &&
            path_is_absolute(path) && file_is_program(path))
            return path;
    }
    return NULL;
}

static int spawn(struct process *process, const struct process_options *options)
{
    uv_stdio_container_t stdio[3] = {{UV_IGNORE}, {UV_IGNORE}, {UV_IGNORE}};
    int pipe_status = 0;
    for (int number = options->input.len == 0; number <= STDERR_FILENO && pipe_status == 0; number++)
        pipe_status = open_pipe(process, number, &stdio[number]);
    struct buf environment = {0};
    add_environment(&environment, options);
    char path[PATH_MAX];
    bool can_run = pipe_status == 0 && process_find(options->argv[0], path);
    /* The empty name runs nothing and still leaves a handle to close. */
    int status = uv_spawn(loop_get(), &process->uv,
                          &(uv_process_options_t){on_exited, can_run ? path : "", (char **)options->argv,
                                                  (char **)argv_of(&environment), options->directory,
                                                  process_group_spawn_flags, COUNT_OF(stdio), stdio});
    if (status == 0)
        process->group = process_group_open(process->uv.pid);
    buf_free(&environment);
    for (size_t i = 0; i < COUNT_OF(stdio); i++)
        if (stdio[i].flags == UV_INHERIT_FD)
            close(stdio[i].data.fd);
    return pipe_status < 0 ? pipe_status : status;
}

struct process *process_start(const struct process_options *options, const struct process_handler *handler,
                              void *context)
{
    struct process *process = NEW(struct process);
    process->handler = handler;
    process->context = context;
    int status = spawn(process, options);
    process->running = status == 0;
    if (!process->running) {
        close_streams(process);
        buf_printf(&process->errors, "%s could not be started: %s", options->argv[0],
                   status == UV_ENOENT ? "it is not installed, or not on this server's PATH" : uv_strerror(status));
        loop_soon(&process->failing, report_not_started, process);
    } else if (options->input.len > 0) {
        stream_write(process->streams[STDIN_FILENO], options->input);
        if (stream_queued(process->streams[STDIN_FILENO]) == 0)
            on_input_sent(process);
    }
    return process;
}
