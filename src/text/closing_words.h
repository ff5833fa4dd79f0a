/* Finds the issues that a pull request says it closes, by the forges' default keywords. */
#pragma once

#include "base/json.h"

/* Appends each that `list` lacks: a number for "Fixes #12", and a string for "Fixes owner/repo#12". Code is skipped. */
void add_closed_issues(struct arena *arena, struct json *list, struct str markdown);
