/* The forge keeps one unsubmitted review for each user, and publishes its comments with whichever review comes next. */
#pragma once

#include "engine/listing.h"

/* An operation, to precede the posting of a review: fails if the caller has such comments. */
void call_refuse_pending_comments(struct call *call, const struct rows *reviews);
/* Two reviews of one pull request at once would mix their comments. */
extern const struct tool_lock reviews_lock;
