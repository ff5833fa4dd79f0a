/* Finds the lines that inline comments belong to, while a diff streams by. The forge itself accepts any path and line.
 */
#pragma once

#include "engine/request.h"

/* `comments` holds objects with path, body or suggestion, and new_position, old_position or quote. Lives as long as the
 * arena. */
struct anchors *anchors_new(struct arena *arena, const struct json *comments);
/* Takes the diff, with the anchors as its context, and stops once it has seen all their files. */
extern const struct sink anchors_sink;
/* Once, after the diff. Returns what is wrong with the comments; or NULL, having appended them to `placed` as the forge
 * takes them. With `moved_last`, those on lines that the diff only moves come last, in the order in which the number
 * that each had before is least likely to be a later one's. */
const char *anchors_finish(struct anchors *anchors, bool moved_last, struct json *placed);
