/* Changing part of a text, such as a file or an issue's body, by the argument "edits". */
#pragma once

#include "engine/call.h"
#include "text/edits.h"

extern const struct param param_edits;

/* An operation: applies one item of the argument. The text may be megabytes long, so other calls run in between. It
 * does not fail the call, but leaves a `problem` in what it returns. */
const struct text_edit *call_apply_edit(struct call *call, struct buf *text, const struct json *item);
/* Applies the argument to `text`, which was read just now, and sets `edited`. Fails the call if an edit does not apply,
 * or if the argument `whole`, which replaces the text, was given too. */
void call_apply_edits(struct call *call, const char *whole, struct str text, struct str *edited);
/* With the argument "edits", has the call's request carry the body of `current`, as they change it. */
void call_edit_body(struct call *call, const struct json *current);
