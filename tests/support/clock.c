/* Preloaded into the server, this puts its monotonic clock ahead by one second for each byte of CLOCK_FILE. */
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    const char *path = getenv("CLOCK_FILE");
    struct stat file;
    if ((clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE) && path && stat(path, &file) == 0)
        now->tv_sec += file.st_size;
    return result;
}
