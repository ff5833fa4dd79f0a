/* Decides which connection serves a remote. A remote only ever chooses among hosts that the operator has named, or the
 * public ones: it never supplies the address to which a token goes. */
#pragma once

#include "config/saved_logins.h"
#include "workspace/checkout.h"

/* What it makes is in the configuration's arena. */
struct mapping {
    struct config *config;
    struct login_files login_files;
    struct saved_login *logins;
    bool logins_read;         /* clear it to have them read again */
    struct connection *hosts; /* made for public hosts and for the "hosts" table */
};

/* Gives each remote its connection and repository, or its problem. */
void mapping_apply(struct mapping *mapping, struct checkout *checkout);
