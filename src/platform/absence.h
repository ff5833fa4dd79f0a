/* Tells in one system call that no folder on a path has gained an entry of some name. Only Linux can. */
#pragma once

#include <stdbool.h>

/* Zeroed is idle. */
struct absence_watch {
    int descriptor;
};

/* True if neither the absolute folder nor any above it has such an entry, and all of them are watched from now on. */
bool absence_watch_start(struct absence_watch *watch, const char *folder, const char *name);
/* After a start that succeeded: false once that may have changed. It misses mounts, and other machines' changes. */
bool absence_watch_holds(const struct absence_watch *watch, const char *name);
void absence_watch_free(struct absence_watch *watch);
