#include <signal.h>

#include "cli/cli.h"

int main(int argc, char **argv)
{
    /* A peer that has gone is reported by write, where it can be handled. */
    (void)signal(SIGPIPE, SIG_IGN);
    return (int)cli_main(argc, argv);
}
