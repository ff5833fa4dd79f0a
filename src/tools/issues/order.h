/* The orders of list_issues, and sorting here where the forge cannot. */
#pragma once

#include "engine/listing.h"

extern const struct param param_issue_sort;

/* Whether the forge would ignore the argument "sort", or get it wrong. Its flavour must be known if that is given. */
bool order_is_ours(const struct call *call);
/* The field of an issue that the order goes by, or NULL if only the forge can rank by it. */
const char *order_field(const struct call *call);
/* The issues in that order, as lines of JSON. The array is used up. */
struct str order_issues(struct call *call, struct json *issues, bool keeps_field);
