#pragma once

#include "forge/dialect.h"

extern const struct view gitlab_view_run;

/* Turns what that view kept of a pipeline into a run of the model. */
void gitlab_adapt_run(struct arena *arena, struct json *run);
