#pragma once

#include "base/view.h"

/* A commit in a list. */
extern const struct view view_commit_row;
