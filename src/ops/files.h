/* Reads a file by its path. */
#pragma once

#include "engine/fetch.h"

struct file_text {
    /* Set by the caller. */
    const char *commit, *path;
    size_t max_bytes; /* reading stops once `text` is longer than this */
    bool optional;    /* a failure is left in `response` */

    struct buf *text; /* as git stores it; empty if the commit has no such file */
    struct response response;
};

/* An operation. */
void call_read_file(struct call *call, struct file_text *file);
bool file_exists(const struct file_text *file);
