/* The forge keeps one unsubmitted review for each user, and publishes its comments with whichever review comes next. */
#pragma once

#include "engine/listing.h"

/* An operation, to precede the posting of a review: fails if the caller has such comments. */
void call_refuse_pending_comments(struct call *call, const struct rows *reviews);
/* The user's unsubmitted review, or NULL. An administrator's list also has those of others. */
const struct json *pending_review_of(const struct rows *reviews, const char *user);
