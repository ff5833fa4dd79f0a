#include "base/file_version.h"

#include <sys/stat.h>

#include "base/buf.h"

uint64_t file_version(const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return 0;
    const uint64_t parts[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_ctim.tv_sec,
                              (uint64_t)status.st_ctim.tv_nsec};
    uint64_t version = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        version = (version + parts[i]) * 0x9E3779B97F4A7C15U;
    return version;
}
