/* Turns a failed request into a message that says what was wrong and what to do next. */
#pragma once

#include "forge/forge.h"

/* What was asked of the forge. */
struct forge_attempt {
    const struct forge *forge;
    bool is_write, has_token;
    const char *repository; /* "owner/repo", or NULL */
    const char *subject;    /* such as `issue 12`, or NULL */
};

const char *forge_explain_network(struct arena *arena, const struct forge_attempt *attempt,
                                  const struct net_failure *failure);
/* `retry_after` is in seconds, or -1. */
const char *forge_explain_status(struct arena *arena, const struct forge_attempt *attempt, int status, struct str body,
                                 int64_t retry_after);
/* A success status whose body is not what the API sends. */
const char *forge_explain_garbled(struct arena *arena, const struct forge_attempt *attempt, const char *cause);
const char *forge_explain_missing_repository(struct arena *arena, const struct forge_attempt *attempt);
