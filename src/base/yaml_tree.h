/* Reads a YAML document into a JSON tree, in which every scalar but null is a string. */
#pragma once

#include "base/json.h"

/* NULL for an empty text, and on failure, which sets the error's cause. Each `offset`, of a value or of the error, is
 * the number of its line. An alias shares the members of its anchor, so the tree is only to be read, and never copied
 * or written whole: a short text can stand for a huge tree. */
const struct json *yaml_tree_parse(struct arena *arena, struct str text, struct json_error *error);
bool yaml_is_true(const struct json *value);
