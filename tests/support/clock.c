/* Preloaded into the server, this puts its monotonic clock ahead by one second for each byte of CLOCK_FILE, and its
 * calendar for each byte of CALENDAR_FILE. */
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static time_t seconds_ahead(const char *variable)
{
    const char *path = getenv(variable);
    struct stat file;
    return path && stat(path, &file) == 0 ? file.st_size : 0;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE)
        now->tv_sec += seconds_ahead("CLOCK_FILE");
    return result;
}

time_t time(time_t *copy)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_sec += seconds_ahead("CALENDAR_FILE");
    if (copy)
        *copy = now.tv_sec;
    return now.tv_sec;
}
