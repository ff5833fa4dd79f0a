/* Base64 of a text that may be too long to encode in one step. */
#pragma once

#include "engine/call.h"

/* Adds to `out`. Both must last until the operation has settled. */
void call_encode_base64(struct call *call, struct buf *out, struct str text);
