/* Labels, milestones and assignees by name. The forge ignores names that it does not know, so they are resolved here.
 */
#pragma once

#include "engine/listing.h"

/* To set on an issue or pull request: sent as ids, and confirmed afterwards. */
extern const struct param param_labels, param_milestone, param_assignees;

/* The first steps of preparations. Each checks every name or id in its value, and rewrites it to the proper name. */
struct next prepare_label_ids(struct call *call);
struct next prepare_label_names(struct call *call);
struct next prepare_milestone_ids(struct call *call);
struct next prepare_milestone_names(struct call *call);
