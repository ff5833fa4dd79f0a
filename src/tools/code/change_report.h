/* What a reply says about a change set that has been worked out. */
#pragma once

#include "tools/code/change_set.h"

/* Writes the member "unchanged", if any file is already as asked. */
void put_unchanged(struct call *call, struct buf *out, const struct change_set *set);
/* The whole reply: the diff that the commit would make. */
struct next reply_dry_run(struct call *call, const struct change_set *set);
