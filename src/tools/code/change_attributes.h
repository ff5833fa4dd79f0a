/* Stores changed files as `git add` would. The forge itself heeds only "filter=lfs", and not in a patch. */
#pragma once

#include "tools/code/change_set.h"

/* An operation on a set that has been worked out. It reads .gitattributes files at the commit, in one round trip, only
 * if some new content has CRLF or the commit needs a patch. */
void call_apply_attributes(struct call *call, struct change_set *set, const char *commit);
