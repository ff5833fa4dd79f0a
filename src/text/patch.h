/* Writes the change to one file as a patch that `git apply` takes. */
#pragma once

#include "base/buf.h"

struct file_version {
    struct str path; /* empty where the file does not exist; without control characters */
    struct str text; /* under 2 GiB */
};

/* `mode` is git's, such as "100644". */
void patch_add(struct buf *out, const struct file_version *before, const struct file_version *after, const char *mode);
