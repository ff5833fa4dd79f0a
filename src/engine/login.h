/* Borrows a token from gh, glab, tea or fj, for a connection that has none of its own. */
#pragma once

#include "engine/call.h"

/* Whether the call's token comes from such a program. */
bool login_applies(const struct call *call);
/* The first step of a child call that asks the program, and sets the forge's `borrowed_token`. It fails when there is
 * no token, except on a configured GitHub or GitLab connection, which then reads public data. */
struct next login_ask(struct call *call);
