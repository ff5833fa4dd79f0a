/* Tells, as git does, which added file a deleted one has become: the most alike, if they share half their content. */
#pragma once

#include "ops/tree_changes.h"

/* An operation: sets `successor` to one of the additions among `changes`, or to NULL. Only the few that are nearest in
 * name and size are read. */
void call_find_successor(struct call *call, const struct tree_changes *changes, struct str path,
                         const struct tree_entry **successor);
