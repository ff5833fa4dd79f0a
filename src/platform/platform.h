/* What Linux, macOS and Windows do differently, where libuv has no call for it. posix.c and windows.c each implement
 * all of it. Paths are UTF-8, and "/" separates their parts on every system. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Prepares the standard descriptors and the signals. Call it first. */
void platform_start(void);

bool path_is_absolute(const char *path);
/* Whether the path has a Windows drive or separator, with which it can leave a folder unseen by a check of its "/". */
bool path_has_windows_syntax(const char *path, size_t len);

/* The variable that names the user's home folder. */
extern const char platform_home_variable[];

enum user_folder { FOLDER_CONFIG, FOLDER_DATA, FOLDER_STATE };

/* Where this system keeps a user's files of each kind: in the folder that the variable names, or else below the home.
 */
extern const struct user_folder_place {
    const char *variable, *below_home;
} platform_user_folders[];

/* The PEM file that holds the system's trusted roots, or the name of its certificate store. */
const char *platform_roots(void);
/* When `name` is that of the certificate store, passes its roots to `add` as PEM text and returns true. */
bool platform_read_root_store(const char *name, void (*add)(void *context, const char *pem), void *context);

/* How PATH is written, and what a program's file name ends in. */
extern const struct program_search {
    char separator;
    const char *suffix, *default_path;
} platform_program_search;

bool file_is_program(const char *path);

/* A child process and everything that it starts. */
struct process_group {
    int leader;
    void *job; /* Windows only */
};

/* The flags for uv_spawn that keep a child apart from our terminal, and let it lead a group. */
extern const unsigned process_group_spawn_flags;

struct process_group process_group_open(int leader);
/* Without `force` the processes get a chance to clean up, on systems that can ask them to. */
void process_group_end(const struct process_group *group, bool force);
bool process_group_is_empty(const struct process_group *group);
void process_group_close(struct process_group *group);

/* Reads what a pipe that was opened with UV_NONBLOCK_PIPE holds now. Returns 0 or less when that is nothing. */
ssize_t pipe_read_now(int descriptor, void *space, size_t size);
