#include "base/file_version.h"

#include <uv.h>

#include "base/memory.h"

uint64_t file_version(const char *path)
{
    if (!path)
        return 0;
    uv_fs_t request;
    uint64_t version = 0;
    if (uv_fs_stat(NULL, &request, path, NULL) == 0) {
        const uv_stat_t *status = &request.statbuf;
        const uint64_t parts[] = {status->st_ino, status->st_size, (uint64_t)status->st_ctim.tv_sec,
                                  (uint64_t)status->st_ctim.tv_nsec};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            version = (version + parts[i]) * 0x9E3779B97F4A7C15U;
    }
    uv_fs_req_cleanup(&request);
    return version;
}
