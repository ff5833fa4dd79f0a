/* Shows a file of any size and kind as it arrives: an image whole, and text as a window or as the lines that match. */
#pragma once

#include "ops/windows.h"

#define PREVIEW_MAX_IMAGE (3 * MIB)

extern const struct param param_preview_grep;

/* From the call's arguments. It fails the call if they are wrong. */
struct preview *preview_new(struct call *call);
/* False once no more is needed. The first piece has at least MAGIC_BYTES, unless it is the whole file. */
bool preview_feed(struct preview *preview, struct str bytes);
/* A slow pattern falls behind. Until it has caught up, feed nothing, and call preview_resume in turns of the loop. */
bool preview_is_behind(const struct preview *preview);
/* False once no more is needed. */
bool preview_resume(struct preview *preview);
/* Says that nothing more comes. The preview can fall behind once more. */
void preview_end(struct preview *preview);
/* Writes the members and the body of an open reply, and closes it. */
struct next reply_preview(struct call *call, struct preview *preview);
