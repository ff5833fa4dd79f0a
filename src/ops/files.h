/* Reads a file by its path. */
#pragma once

#include "engine/fetch.h"

/* An operation: streams a file to the request's sink, from ENDPOINT_RAW_FILE or ENDPOINT_MEDIA_FILE. A file that is not
 * there is no failure, and leaves the status 404 in `response`. */
void call_fetch_file(struct call *call, const char *ref, const char *path, struct request request,
                     struct response *response);

struct file_text {
    /* Set by the caller. */
    const char *commit, *path;
    size_t max_bytes; /* reading stops once `text` is longer than this */
    bool optional;    /* a failure is left in `response` */

    struct buf *text; /* as git stores it; empty if the commit has no such file */
    struct response response;
};

/* An operation that keeps the text. */
void call_read_file(struct call *call, struct file_text *file);
/* From the response of either. */
bool file_exists(const struct response *response);
