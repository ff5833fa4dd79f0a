#include "platform/files.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

/* Makes a file of mode 0600, and replaces the XXXXXX that `name` ends in. Returns its descriptor, or a libuv error. */
static int create_unique(char *name)
{
    uv_fs_t request;
    int file = uv_fs_mkstemp(NULL, &request, name, NULL);
    if (file >= 0)
        memcpy(name, request.path, strlen(name) + 1);
    uv_fs_req_cleanup(&request);
    return file;
}

static void remove_file(const char *path)
{
    uv_fs_t request;
    uv_fs_unlink(NULL, &request, path, NULL);
    uv_fs_req_cleanup(&request);
}

int file_open_temporary(void)
{
    static const char pattern[] = "/forgejo-mcp-XXXXXX";
    char name[PATH_MAX];
    size_t len = sizeof name - sizeof pattern;
    int status = uv_os_tmpdir(name, &len);
    if (status < 0)
        return status;
    /* libuv takes an empty TMPDIR as the folder's name. */
    if (len == 0)
        len = (size_t)snprintf(name, sizeof name, "/tmp");
    memcpy(name + len, pattern, sizeof pattern);
    int file = create_unique(name);
    if (file >= 0)
        remove_file(name);
    return file;
}

int file_make_folders(const char *path)
{
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s", path) >= PATH_MAX)
        return UV_ENAMETOOLONG;
    /* A failure is forgotten when a deeper folder is there: making a Windows drive or share fails in various ways. */
    int status = 0;
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        uv_fs_t request;
        *slash = '\0';
        int made = uv_fs_mkdir(NULL, &request, folder, S_IRWXU, NULL);
        uv_fs_req_cleanup(&request);
        if (made == 0 || made == UV_EEXIST)
            status = 0;
        else if (status == 0)
            status = made;
        *slash = '/';
    }
    return status;
}

int file_write_private(const char *path, const char *content, size_t len, bool may_replace)
{
    char draft[PATH_MAX];
    int file = snprintf(draft, sizeof draft, "%s.XXXXXX", path) < PATH_MAX ? create_unique(draft) : UV_ENAMETOOLONG;
    if (file < 0)
        return file;
    uv_fs_t request;
    uv_buf_t bytes = uv_buf_init((char *)content, (unsigned)len);
    int status = uv_fs_write(NULL, &request, file, &bytes, 1, 0, NULL);
    uv_fs_req_cleanup(&request);
    if (status >= 0)
        status = (size_t)status == len ? uv_fs_fsync(NULL, &request, file, NULL) : UV_ENOSPC;
    close(file);
    if (status == 0) {
        status = (may_replace ? uv_fs_rename : uv_fs_link)(NULL, &request, draft, path, NULL);
        uv_fs_req_cleanup(&request);
    }
    if (status < 0 || !may_replace)
        remove_file(draft);
    return status;
}
