/* Changing part of a text, such as a file or an issue's body, by the argument "edits". */
#pragma once

#include "engine/call.h"

extern const struct param param_edits;

/* Applies the argument to `text`, which was read just now, and sets `edited`. Fails the call, and returns false, if an
 * edit does not apply or the argument `whole`, which replaces the text, was given too. */
bool apply_edits(struct call *call, const char *whole, struct str text, struct str *edited);
/* With the argument "edits", sends the body of `current`, as they change it. False after failing the call. */
bool edit_body(struct call *call, const struct json *current);
