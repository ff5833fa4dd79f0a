/* A directory, and the checkout that it is in, kept current. Checking costs a few stat calls; git is run only in a
 * checkout, and only when one of its files has changed. */
#pragma once

#include "workspace/logins.h"

struct workspace {
    /* NULL outside a checkout. Replaced between turns of the loop, so keep no pointer into it. Until the first
     * discovery only its root is known. */
    struct checkout *checkout;
    uint64_t generation; /* moves on when the checkout, what its remotes map to, or a login has changed */

    /* The rest is private. */
    struct mapping mapping;
    struct logins logins;
    const char *const *user_files;
    void (*on_discovery)(void *context);
    void *context;
    struct checkout *pending;
    struct process *git;
    struct timer timeout;
    struct buf listing, versions, summary;
    uint64_t logins_version, retry_at, retry_ms;
    bool discovered;
    struct list waiters;
};

/* For `config->workspace`. The configuration must outlive it. */
struct workspace *workspace_new(struct config *config, void (*on_discovery)(void *context), void *context);
/* No waiter may be left. */
void workspace_free(struct workspace *workspace);

/* True when what is known is current. Otherwise discovery is under way, and `ready` runs when it is over, unless
 * the waiter is cancelled. */
bool workspace_await(struct workspace *workspace, struct deferred *waiter, void (*ready)(void *), void *context);
