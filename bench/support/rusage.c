/* Runs a command, and writes its CPU microseconds and peak KiB to descriptor 3. /proc forgets both at exit. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REPORT_FD = 3, NOT_RUN = 127 };

static long microseconds(struct timeval time)
{
    return time.tv_sec * 1000000 + time.tv_usec;
}

int main(int argc, char **argv)
{
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        close(REPORT_FD);
        execv(argv[1], argv + 1);
        _exit(NOT_RUN);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return NOT_RUN;
    dprintf(REPORT_FD, "%ld %ld", microseconds(usage.ru_utime) + microseconds(usage.ru_stime), usage.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : NOT_RUN;
}
