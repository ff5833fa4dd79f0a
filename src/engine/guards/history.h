/* What each caller has lately read, and learnt about the repositories concerned. It outlives reloads. */
#pragma once

#include "engine/call.h"

#define HISTORY_MS ((uint64_t)60 * 60 * 1000)
#define HISTORY_MAX_REPOSITORIES 500

/* From the widest audience to the narrowest. */
enum visibility { VISIBILITY_UNKNOWN, VISIBILITY_PUBLIC, VISIBILITY_SIGNED_IN, VISIBILITY_PRIVATE };

struct visit {
    struct list link;
    const char *connection, *repository; /* both "" for a checkout that belongs to no known repository */
    /* For publication.c. */
    uint64_t read_at;           /* when its contents last were, or 0 */
    enum visibility visibility; /* as last looked up; unknown again after a later read, unless it was private */
    uint64_t private_since;     /* the history's count of private repositories when this one joined them */
    /* That count when a write to this one was last confirmed. Consent to a private one does not cover it once it is
     * public. */
    uint64_t confirmed_while_private, confirmed_while_public;

    /* For writers.c and outsiders.c. The lists have each login between line breaks. */
    struct buf writers;      /* empty when they are unknown */
    struct buf team_readers; /* who can be assigned, but cannot write */
    uint64_t writers_valid_until, teams_valid_until;
    bool has_no_teams;
    bool has_other_authors, has_outsiders; /* than the owner; in any reply so far */
};

struct history {
    struct list link;
    struct list visits; /* the least recently used first */
    size_t visit_count;
    uint64_t private_count, used_at;
    uint64_t overflowed_at; /* when a repository that may have been private last had to make room, or 0 */
    char caller[];
};

/* Each is made if need be. Keep no pointer to either beyond the current step. */
struct history *history_of(const struct call *call);
struct visit *history_visit(const struct call *call, const char *connection, const char *repository);
/* Whether something that happened then still counts: for an hour on a daemon, and always for the operator. */
bool history_is_recent(const struct call *call, uint64_t time);
void histories_free(struct runtime *runtime);
