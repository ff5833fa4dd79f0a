/* Asking a person for a secret. */
#pragma once

#include <stddef.h>

/* Reads one line from standard input. On a terminal it prints `prompt` to standard error, and shows nothing that is
 * typed. Returns 0, UV_ECANCELED for Ctrl-C, UV_E2BIG for a line that does not fit, or another libuv error. */
int terminal_read_secret(const char *prompt, char *text, size_t size);
