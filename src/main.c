#include "cli/cli.h"
#include "platform/platform.h"

int main(int argc, char **argv)
{
    platform_start();
    return (int)cli_main(argc, argv);
}
