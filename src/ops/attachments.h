/* From an attachment's URL to the issue, comment or release that holds it. The forge has no route for that, and its URL
 * does not say which repository the file belongs to. */
#pragma once

#include "engine/listing.h"
#include "forge/attachment_url.h"

/* Of each of a repository's lists of issues, comments and releases. */
#define ATTACHMENT_SEARCH_PAGES 40

extern const struct param param_attachment_url, param_attachment_index;

/* An operation: takes the argument "url" apart. It fails for a URL that is no attachment's on the call's forge. */
void call_read_attachment_url(struct call *call, struct attachment_url *url);

struct attachment {
    const struct json *json; /* id, uuid, name, size and type; NULL when it was not found */
    enum endpoint_id deletion;
    int64_t holder; /* for that endpoint */
};

/* An operation: looks for the attachment in the call's repository, and only in the issue "index" if that is given. */
void call_find_attachment(struct call *call, const struct attachment_url *url, int64_t max_pages,
                          struct attachment *found);
/* The error for one that was not found with ATTACHMENT_SEARCH_PAGES. */
struct next fail_missing_attachment(struct call *call, const struct attachment_url *url);
