/* Keeps track of whether gh and glab are logged in to the hosts that a checkout's remotes lead to. A connection for
 * which they are not has its `problem` set. */
#pragma once

#include "base/loop.h"
#include "workspace/mapping.h"

/* Set the first three members, and zero the rest. */
struct logins {
    struct mapping *mapping;
    /* `changed` is whether a connection that had been checked before has come or gone. */
    void (*on_checked)(void *context, bool changed);
    void *context;

    struct login *known, *checking;
    struct process *process;
    struct timer timeout;
    struct buf output;
};

/* True when all is current. Otherwise a program is being asked, and `on_checked` follows. */
bool logins_refresh(struct logins *logins, const struct checkout *checkout);
void logins_free(struct logins *logins);
