/* Gitea's views are the model's own vocabulary, so the rows of the Actions tools name them. */
#pragma once

#include "base/view.h"

extern const struct view gitea_view_run, gitea_view_job, gitea_view_artifact;
