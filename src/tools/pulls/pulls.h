/* What other tools share with those of pulls.c. */
#pragma once

#include "base/view.h"

#define PULL_ROUTE "~/pulls/{index}"

/* Where a pull request stands: state, merged, mergeable, draft, head, head_ref, head_sha, merge_commit_sha. */
extern const struct view view_pull_standing;
/* A pull request that was just written: its number and link, and whatever shows that an argument was applied. */
extern const struct view view_pull_written;
