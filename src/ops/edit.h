/* For tools that change only the fields that they are given. */
#pragma once

#include "engine/rest.h"

/* Whether any optional argument is given. Fails the call otherwise: placeholders alone would pass for an edit. */
bool edit_has_change(struct call *call);
/* The start of a plain row that needs one. */
struct next edit_run(struct call *call);
/* The sentence that ends a refusal, with a space before it; or "" in a tool that only reads. */
const char *nothing_changed(const struct call *call);
/* With the argument "edits", sends the body of `current`, as they change it. False after failing the call. */
bool edit_body(struct call *call, const struct json *current);
