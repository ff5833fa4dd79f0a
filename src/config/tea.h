/* The logins of tea, Gitea's command-line client. */
#pragma once

#include "config/config.h"

struct tea_login {
    struct tea_login *next;
    struct connection *connection; /* in no list */
    struct str ssh_host;           /* may end in a port */
};

/* Where tea keeps them, whether or not that exists yet. NULL without a home. */
const char *tea_path(struct config *config);
/* In the configuration's arena, tea's default first. What is wrong with the file is logged, and is no error: it
 * belongs to another program. */
struct tea_login *tea_logins(struct config *config, const char *path);
