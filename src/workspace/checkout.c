#include "workspace/checkout.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "platform/platform.h"
#include "process/process.h"

#define MAX_SHALLOW_FILE (8 * MIB)

/* 0 when there is no such entry. */
static mode_t mode_of(const char *directory, size_t len, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    if (len + strlen(name) >= sizeof path)
        return 0;
    memcpy(mempcpy(path, directory, len), name, strlen(name) + 1);
    return stat(path, &status) == 0 ? status.st_mode : 0;
}

const char *checkout_find_root(struct arena *arena, const char *directory)
{
    for (const char *end = directory + strlen(directory); end;
         end = memrchr(directory, '/', (size_t)(end - directory))) {
        size_t len = (size_t)(end - directory);
        mode_t mode = mode_of(directory, len, "/.git");
        if (S_ISREG(S_ISDIR(mode) ? mode_of(directory, len, "/.git/HEAD") : mode))
            return len > 0 ? arena_cstr(arena, (struct str){directory, len}) : "/";
    }
    return NULL;
}

const char *path_from(struct arena *arena, const char *directory, struct str path)
{
    const char *given = arena_cstr(arena, path);
    return path_is_absolute(given) ? given : arena_printf(arena, "%s/%s", directory, given);
}

/* Where a file such as a linked worktree's .git points, or NULL. */
static const char *follow(struct arena *arena, const char *directory, const char *name, const char *prefix)
{
    struct buf *content = arena_buf(arena);
    if (buf_read_file(content, path_from(arena, directory, str_of(name)), PATH_MAX) != 0)
        return NULL;
    struct str path = str_trim(buf_str(content));
    return str_take_prefix(&path, prefix) ? path_from(arena, directory, path) : NULL;
}

const char *checkout_git_directory(struct arena *arena, const char *root)
{
    const char *linked = follow(arena, root, ".git", "gitdir: ");
    return linked ? linked : path_from(arena, root, STR(".git"));
}

/* The git directory that all worktrees share. */
static const char *common_directory(struct arena *arena, const char *root)
{
    const char *own = checkout_git_directory(arena, root), *common = follow(arena, own, "commondir", "");
    return common ? common : own;
}

const char *const *checkout_own_files(struct arena *arena, const char *root)
{
    const char *own = checkout_git_directory(arena, root);
    struct buf *files = arena_buf(arena);
    /* HEAD, since configuration can be included for one branch. */
    argv_add(files, WORDS(path_from(arena, common_directory(arena, root), STR("config")),
                          path_from(arena, own, STR("config.worktree")), path_from(arena, own, STR("HEAD"))));
    return argv_of(files);
}

struct str checkout_shallow_commits(struct arena *arena, const struct checkout *checkout)
{
    struct buf *lines = arena_buf(arena);
    if (checkout)
        buf_read_file(lines, path_from(arena, common_directory(arena, checkout->root), STR("shallow")),
                      MAX_SHALLOW_FILE);
    return buf_str(lines);
}

/* What follows the folder in a path without links, or NULL for a path outside it. */
static const char *path_below(const char *path, const char *folder)
{
    char real[PATH_MAX];
    struct str rest = str_of(path);
    return realpath(folder, real) && str_take_prefix(&rest, real) &&
                   (str_take_prefix(&rest, "/") || str_is(str_of(real), "/"))
               ? rest.data
               : NULL;
}

static bool has_git_part(struct str path)
{
    while (path.len > 0)
        if (str_is_nocase(str_cut(&path, '/'), ".git"))
            return true;
    return false;
}

const char *checkout_open_file(struct arena *arena, const struct checkout *checkout, const char *path,
                               struct checkout_file *file)
{
    char real[PATH_MAX];
    const char *whole = path_from(arena, checkout->root, str_of(path));
    const char *inside = realpath(whole, real) ? path_below(real, checkout->root) : NULL;
    /* One answer for both, so that it does not tell what exists outside. */
    if (!inside)
        return "the checkout has no such file. Paths start at its root, and no link may lead out of it";
    if (has_git_part(str_of(inside)) || path_below(real, common_directory(arena, checkout->root)))
        return "it is one of git's own files";
    struct stat status;
    if (stat(real, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a regular file";
    *file = (struct checkout_file){fopen(real, "rb"), arena_cstr(arena, str_of(inside)), (size_t)status.st_size};
    return file->stream ? NULL : strerror(errno);
}

const struct remote *checkout_first_remote(const struct checkout *checkout, const struct connection *connection)
{
    const struct remote *remote = checkout ? checkout->remotes : NULL;
    while (remote && (!remote->connection || (connection && remote->connection != connection)))
        remote = remote->next;
    return remote;
}
