/* Looks for secrets in the commits that a push would send. */
#pragma once

#include "engine/call.h"

/* An operation: scans the messages and added lines of the commits up to `sha` that no branch of the remote is known to
 * have. A secret that a later commit removes is still sent, so each commit counts. concerns_are_settled must follow. */
void call_scan_outgoing(struct call *call, const char *sha, const char *remote);
