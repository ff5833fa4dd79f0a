/* Starts a program on real Windows pipes, as a client on Windows does, and relays its own standard input and output.
 * Under wine, a Linux pipe is not a pipe to a Windows program. Usage: pipe_relay [NAME=value...] PROGRAM */
#include <stdlib.h>

#ifdef _WIN32

#include <windows.h>

static void relay(HANDLE from, HANDLE to)
{
    char space[4096];
    for (DWORD len; ReadFile(from, space, sizeof space, &len, NULL) && len > 0;)
        WriteFile(to, space, len, &len, NULL);
    CloseHandle(to);
}

static DWORD WINAPI relay_input(void *to)
{
    relay(GetStdHandle(STD_INPUT_HANDLE), to);
    return 0;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc - 1; i++)
        _putenv(argv[i]);
    STARTUPINFOA start = {sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    HANDLE input, output;
    CreatePipe(&start.hStdInput, &input, NULL, 0);
    CreatePipe(&output, &start.hStdOutput, NULL, 0);
    SetHandleInformation(start.hStdInput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    SetHandleInformation(start.hStdOutput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    PROCESS_INFORMATION child;
    if (!CreateProcessA(argv[argc - 1], NULL, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child))
        return EXIT_FAILURE;
    CloseHandle(start.hStdInput);
    CloseHandle(start.hStdOutput);
    CreateThread(NULL, 0, relay_input, input, 0, NULL);
    relay(output, GetStdHandle(STD_OUTPUT_HANDLE));
    WaitForSingleObject(child.hProcess, INFINITE);
    return EXIT_SUCCESS;
}

#endif
