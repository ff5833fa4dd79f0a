/* Whether the forge would merge a pull request now, and why not. It follows CheckPullMergeable in the forge's source.
 */
#pragma once

#include "ops/ci_status.h"
#include "ops/pull.h"
#include "ops/reviews.h"

enum { MAX_MERGE_BLOCKERS = 12 };

struct merge_blocker {
    /* draft, conflict, behind, checks, approvals, changes_requested, dependencies, protected_files, permission,
     * archived, empty; on GitHub and GitLab also rules */
    const char *kind;
    const char *detail;
};

struct merge_state {
    struct ci_status ci;
    struct merge_blocker blockers[MAX_MERGE_BLOCKERS];
    size_t blocker_count;
    /* What may block it, but cannot be seen. With any of these it is not ready. */
    struct merge_blocker unknown[MAX_MERGE_BLOCKERS];
    size_t unknown_count;
    struct merge_facts *facts;
};

/* An operation. `pull` is a row with all its fields. The pull request's checks are judged too, and left in `ci`;
 * without `with_checks`, only if the base requires some. Nothing else is judged of one that is closed. */
void call_read_merge_state(struct call *call, const struct json *pull, bool with_checks, struct merge_state *state);

/* The same in two parts, for a caller that reads the reviews meanwhile. */
void call_read_merge_facts(struct call *call, const struct json *pull, bool with_checks, struct merge_state *state);
void merge_state_judge(struct arena *arena, struct merge_state *state, const struct rows *reviews);

/* Writes the member merge, unless the pull request is closed. */
void merge_state_add(struct buf *out, const struct merge_state *state);
/* Why the first of the things that could not be read was not, or NULL. */
const char *merge_state_error(const struct merge_state *state);
