/* Turns a failed request into a message that says what was wrong and what to do next. */
#pragma once

#include "forge/forge.h"

/* Why something failed, where a tool has to tell one reason from another. */
enum cause {
    CAUSE_OTHER,
    CAUSE_UNSUPPORTED,   /* this forge or version lacks the endpoint */
    CAUSE_MISSING_SCOPE, /* of the token */
    CAUSE_NO_SUCH_USER,
    CAUSE_DEFAULT_BRANCH, /* which nobody may delete */
    CAUSE_NEEDS_ADMIN,    /* of the repository */
    /* The state of the repository: see forge/features.h. */
    CAUSE_ARCHIVED,
    CAUSE_MIRROR,
    CAUSE_EMPTY_REPOSITORY,
    CAUSE_FEATURE_OFF,
    CAUSE_FEATURE_EXTERNAL,
    CAUSE_SECONDARY_RATE_LIMIT,
    CAUSE_STALE_FILE,  /* a commit named a file's blob that is no longer the present one */
    CAUSE_MERGE_LATER, /* a conflict check is running, or has found a conflict */
};

/* The forge's own words in an error reply, or "". */
const char *forge_message(struct arena *arena, struct str body);
enum cause forge_cause(const char *message);

/* What was asked of the forge. */
struct forge_attempt {
    const struct forge *forge;
    bool is_write, has_token;
    bool precedes_writes;   /* it is a read by a tool that writes, and has not yet */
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
