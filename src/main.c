#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"

int main(int argc, char **argv)
{
    /* The number of a closed standard descriptor would go to a socket, and the log would be written there. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_RDWR);
    /* A peer that has gone, or a file at its size limit, is reported by write, where it can be handled. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    return (int)cli_main(argc, argv);
}
