/* For tools that change only the fields that they are given. */
#pragma once

#include "engine/rest.h"

/* Whether any optional argument is given. Fails the call otherwise: placeholders alone would pass for an edit. */
bool edit_has_change(struct call *call);
/* The start of a plain row that needs one. */
struct next edit_run(struct call *call);
