/* platform.h for Linux and macOS. */
#include "platform/platform.h"

#ifndef _WIN32

#include <fcntl.h>
#include <paths.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

void platform_start(void)
{
    /* The number of a closed standard descriptor would go to a socket, and the log would be written there. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_RDWR);
    /* A peer that has gone, or a file at its size limit, is reported by write, where it can be handled. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

bool path_is_absolute(const char *path)
{
    return path[0] == '/';
}

bool path_has_windows_syntax(const char *path, size_t len)
{
    (void)path;
    (void)len;
    return false;
}

const char platform_home_variable[] = "HOME";

#ifdef __APPLE__
#define BELOW_HOME(xdg_default) "Library/Application Support"
#else
#define BELOW_HOME(xdg_default) xdg_default
#endif

const struct user_folder_place platform_user_folders[] = {
    [FOLDER_CONFIG] = {"XDG_CONFIG_HOME", BELOW_HOME(".config")},
    [FOLDER_DATA] = {"XDG_DATA_HOME", BELOW_HOME(".local/share")},
    [FOLDER_STATE] = {"XDG_STATE_HOME", BELOW_HOME(".local/state")},
};

const char *platform_roots(void)
{
    /* The last is also macOS's copy of the roots that Apple ships. */
    static const char *const usual[] = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", NULL};
    for (const char *const *path = usual; *path; path++)
        if (access(*path, R_OK) == 0)
            return *path;
    return usual[0];
}

bool platform_read_root_store(const char *name, void (*add)(void *context, const char *pem), void *context)
{
    (void)name;
    (void)add;
    (void)context;
    return false;
}

const struct program_search platform_program_search = {':', "", _PATH_DEFPATH};

bool file_is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* A detached child has a session of its own: one group to signal, and no terminal to prompt on. */
const unsigned process_group_spawn_flags = UV_PROCESS_DETACHED;

struct process_group process_group_open(int leader)
{
    return (struct process_group){leader};
}

void process_group_end(const struct process_group *group, bool force)
{
    kill(-group->leader, force ? SIGKILL : SIGTERM);
}

bool process_group_is_empty(const struct process_group *group)
{
    return kill(-group->leader, 0) != 0;
}

void process_group_close(struct process_group *group)
{
    (void)group;
}

ssize_t pipe_read_now(int descriptor, void *space, size_t size)
{
    return read(descriptor, space, size);
}

#endif
