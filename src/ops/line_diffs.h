/* Compares texts without holding up the loop. */
#pragma once

#include "engine/call.h"
#include "text/line_diff.h"

/* An operation, after which the result is finished. It lives in the call's arena, and borrows the texts. */
const struct line_diff *call_diff_lines(struct call *call, struct str before, struct str after);
