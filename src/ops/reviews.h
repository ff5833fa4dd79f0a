/* A pull request's reviews. Gitea and Forgejo list requests for a review and unsubmitted reviews among them. */
#pragma once

#include "engine/listing.h"

/* An operation: reads them all, oldest first. It reads nothing where the forge has no such list. */
void call_read_reviews(struct call *call, int64_t index, bool optional, struct rows *reviews);
/* `state` is APPROVED, REQUEST_CHANGES, COMMENT, REQUEST_REVIEW, or PENDING for one that is not submitted. */
bool review_is(const struct json *review, const char *state);
/* Corrects requested_reviewers, where the forge also lists everybody who has reviewed, and review_comments, where it
 * counts reviews. If the reviews could not be read, both are removed. */
void pull_apply_reviews(struct arena *arena, struct json *pull, const struct rows *reviews);
