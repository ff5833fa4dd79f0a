/* Keeps secrets out of what a call writes. A token of this server is always refused. A private key or a well-known
 * kind of token needs the person's confirmation, unless the configuration allows it at that path. */
#pragma once

#include "engine/call.h"

/* An operation, for every write: checks its arguments, and that they do not undo a redaction. */
void call_guard_secrets(struct call *call);

/* For content that is no argument, such as a file that is uploaded. Set the first two members, feed it all, and then
 * call concerns_are_settled. */
struct secret_scan {
    const char *place; /* for messages, such as "the file \"a.txt\"" */
    struct str path;   /* for "allowSecretsIn"; may be empty */
    struct buf *tail;
    int64_t lines_before;
    bool has_found;
    struct str replaced; /* optional: a secret that this holds too is not one that the write adds */
    size_t compared;
};

void secret_scan_feed(struct call *call, struct secret_scan *scan, struct str bytes);

/* For a tool that replaces a text which it has read. Fails the call, and returns false, if the replacement would put
 * the mark of a redaction where the original has a token. */
bool guard_redaction(struct call *call, struct str original, struct str replacement);
