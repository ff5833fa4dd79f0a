/* What a reply says about a change set that has been worked out. */
#pragma once

#include "tools/code/change_set.h"

/* Writes the members "unchanged" and "stored_with_lf", for files that they are true of. */
void put_file_notes(struct call *call, struct buf *out, const struct change_set *set);
/* An operation that writes the whole reply: the diff that a commit on `parent` would make. */
void call_reply_dry_run(struct call *call, const struct change_set *set, const char *parent);
