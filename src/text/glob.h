/* Chooses files by patterns, as .gitignore and the shell have them.
 *
 * `*`, `?` and `[a-z]` stay within one name; `**` spans folders; `{a,b}` is either. A pattern with no slash before its
 * end matches at any depth. One that matches a folder matches all that is in it. A path matches itself, whatever
 * characters it holds. */
#pragma once

#include "base/json.h"

/* Only this much of a path is looked at. */
#define GLOB_MAX_PATH ((size_t)4096)

bool glob_match(struct str pattern, struct str path);
/* As in .gitattributes: without braces, and a pattern that matches a folder matches nothing in it. */
bool glob_match_attribute(struct str pattern, struct str path);
/* Whether a list of patterns chooses the path. Those that start with "!" exclude. Without others, or without a list,
 * every path that is not excluded is chosen. */
bool glob_chooses(const struct json *patterns, struct str path);
