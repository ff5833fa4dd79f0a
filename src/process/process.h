/* A child process on the loop. It is run without a shell, has no terminal, and inherits no forge token. */
#pragma once

#include <limits.h>

#include "base/buf.h"

struct process_options {
    const char *const *argv; /* the program is looked for with process_find */
    const char *directory;
    const char *const *environment; /* "NAME=value" sets a variable, and "NAME" removes one; may be NULL */
    const char *const *own_secrets; /* variables that this program may see although they hold a token; may be NULL */
    struct str input;               /* copied */
};

#define PROCESS_NOT_STARTED (-1)

struct process_handler {
    /* Returns false to end the process as process_cancel does. */
    bool (*on_output)(void *context, struct str bytes);
    /* `status` is the exit code, 128 plus a signal, or PROCESS_NOT_STARTED. `errors` is the end of its standard error,
     * or why it did not start. The process is gone when this returns. */
    void (*on_exit)(void *context, int status, struct str errors);
};

/* Writes and returns the program's path, or returns NULL. Relative folders on PATH, such as ".", are passed over: they
 * would let a checkout supply the program. */
const char *process_find(const char *name, char path[static PATH_MAX]);

/* The handler is never called before this returns. */
struct process *process_start(const struct process_options *options, const struct process_handler *handler,
                              void *context);
/* Ends the process and all that it started. The handler is not called afterwards. Not for use inside it. */
void process_cancel(struct process *process);

/* Builds a NULL-terminated list of borrowed words in a buffer. `words` may be NULL. */
void argv_add(struct buf *list, const char *const *words);
/* Valid until the buffer next changes. */
const char *const *argv_of(struct buf *list);
