/* Reads a YAML document into a JSON tree, in which every scalar but null is a string. */
#pragma once

#include "base/json.h"

/* NULL on failure, with the cause in `error`. An alias shares the members of its anchor, so the tree is only to be
 * read, and never copied or written whole: a short text can stand for a huge tree. */
const struct json *yaml_tree_parse(struct arena *arena, struct str text, const char **error);
