/* Preloaded into the server, this holds up every flush to disk for as long as STALL_FILE exists, and adds a byte to
 * that file when it does. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file)
{
    const char *path = getenv("STALL_FILE");
    if (!path)
        abort();
    int marker = open(path, O_WRONLY | O_APPEND);
    if (marker >= 0 && (write(marker, "x", 1) != 1 || close(marker) != 0))
        abort();
    while (access(path, F_OK) == 0)
        usleep(10000);
    return (int)syscall(SYS_fsync, file);
}

int fdatasync(int file)
{
    return fsync(file);
}
